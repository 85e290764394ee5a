using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>What the server has yet to hear of a member, in the order that it is told.</summary>
    [Flags]
    internal enum Change { None = 0, Remove = 1, Add = 2, Configure = 4, Place = 8, Order = 16 }

    /// <summary>
    /// An agent or an obstacle. It holds all that the game wants of it, and commands are made from that,
    /// so orders need no queue and a lost world can be built again.
    /// </summary>
    public abstract class Member
    {
        internal const long NoId = -1;
        internal const Change PartOfAdding = Change.Add | Change.Configure | Change.Place;

        internal long Id = NoId;
        internal Change Unsent = Change.Add;

        /// <summary>0 if it is trusted. Otherwise the group of suspects that its commands are tried with.</summary>
        internal long Trial;

        private protected Member() { }

        /// <summary>The server would not take something asked of this one.</summary>
        public event Action<NavcoreException> Refused;

        /// <summary>Whether the server has it now.</summary>
        public bool IsOnMap => Id != NoId && !IsRemoved;

        public bool IsRemoved { get; private set; }

        internal World World { get; set; }

        private protected bool IsOnLevel => World != null && World.Client.Map.IsLevel;

        /// <summary>What can be sent now. The rest waits for the id that adding brings.</summary>
        internal Change Sendable =>
            IsRemoved ? (Id == NoId ? Change.None : Change.Remove)
            : Id == NoId ? ((Unsent & PartOfAdding) != 0 ? Change.Add : Change.None)
            : (Unsent & Change.Remove) != 0 ? Unsent & (Change.Remove | Change.Add)
            : Unsent;

        /// <summary>Takes it out of its world for good.</summary>
        public void Remove() => IsRemoved = true;

        /// <summary>Null if it must wait.</summary>
        internal abstract string OpFor(Change change);

        internal abstract bool CanShare(string op, Member other);

        /// <summary>Writes the fields of a command for these members, of which this is the first.</summary>
        internal abstract void Write(Message message, string op, List<Member> owners);

        internal abstract void Accept(Change change, Value result, int index);

        internal virtual void Refuse(Change change, NavcoreException error)
        {
            if (change == Change.Remove) Id = NoId;
            else if (!IsRemoved) World.Client.Notify(() => Refused?.Invoke(error));
        }

        /// <summary>The server's world is gone.</summary>
        internal virtual void StartOver() => (Id, Unsent) = (NoId, Unsent | Change.Add);

        private protected static void WriteIds(Message message, List<Member> owners)
        {
            message.Key("ids").BeginPacked(owners.Count);
            foreach (Member owner in owners) message.Pack(owner.Id);
        }

        private protected static void WriteNumbers<T>(Message message, string key, List<Member> owners, Func<T, double> number)
            where T : Member
        {
            message.Key(key).BeginPacked(owners.Count);
            foreach (Member owner in owners) message.Pack(number((T)owner));
        }

        private protected void WritePoints<T>(Message message, string key, List<Member> owners, Func<T, Point> point)
            where T : Member
        {
            message.Key(key).BeginPacked(3 * owners.Count);
            foreach (Member owner in owners) World.Client.Axes.Pack(message, point((T)owner));
        }
    }
}
