using System;

namespace Navcore
{
    /// <summary>A request that the server refused.</summary>
    public sealed class NavcoreException : Exception
    {
        internal NavcoreException(string status, string message) : base(message) => Status = status;

        internal NavcoreException(Value reply) : this(reply["status"].AsString(), reply["message"].AsString()) { }

        /// <summary>The protocol's status, such as "bad_input".</summary>
        public string Status { get; }
    }
}
