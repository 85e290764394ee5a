using System;

namespace Navcore
{
    /// <summary>A request that the server refused, or a server that cannot run.</summary>
    public sealed class NavcoreException : Exception
    {
        internal NavcoreException(Value reply) : this(reply["status"].AsString(), reply["message"].AsString()) { }

        internal NavcoreException(string status, string message) : base(message) => Status = status;

        /// <summary>The protocol's status, such as "bad_input".</summary>
        public string Status { get; }
    }
}
