using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>What the server has yet to hear of a member, in the order that it is told.</summary>
    [Flags]
    internal enum Change { None = 0, Remove = 1, Add = 2, Configure = 4, Place = 8, FinishLink = 16, Order = 32 }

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

        /// <summary>The number of the group of suspects that its commands are tried with, or 0. See <see cref="CommandBatch"/>.</summary>
        internal long Trial;

        private protected Member() { }

        /// <summary>The server refused to add this member, or refused a change or an order for it.</summary>
        public event Action<NavcoreException> Refused;

        /// <summary>Whether the server has it now.</summary>
        public bool IsOnMap => Id != NoId && !IsRemoved;

        public bool IsRemoved { get; private set; }

        internal World World { get; set; }

        private protected bool IsAmongStoreys => World != null && World.Client.Map.HasStoreys;

        /// <summary>What can be sent now. The rest waits for the id that adding brings.</summary>
        internal Change Sendable =>
            IsRemoved ? (Id == NoId ? Change.None : Change.Remove)
            : Id == NoId ? ((Unsent & PartOfAdding) != 0 ? Change.Add : Change.None)
            : (Unsent & Change.Remove) != 0 ? Unsent & (Change.Remove | Change.Add)
            : Unsent;

        /// <summary>Takes it out of its world for good.</summary>
        public void Remove() => IsRemoved = true;

        /// <summary>The command that makes a change, or null if the change must wait.</summary>
        internal abstract Op? OpFor(Change change);

        /// <summary>Whether one command can serve both this member and the other.</summary>
        internal abstract bool CanShare(Op op, Member other);

        /// <summary>Writes a command for these members, of which this is the first.</summary>
        internal abstract void Write(Message message, Op op, List<Member> owners);

        internal abstract void Accept(Change change, Value result, int index);

        internal virtual void Refuse(Change change, NavcoreException error)
        {
            if (change == Change.Remove) Id = NoId;
            else if (!IsRemoved) World.Client.Notify(() => Refused?.Invoke(error));
        }

        /// <summary>Prepares it to be added again, since the server's world is gone.</summary>
        internal virtual void StartOver() => (Id, Unsent) = (NoId, Unsent & ~Change.FinishLink | Change.Add);

        internal static Column<long> IdsOf(List<Member> members) => new Column<long>(members, one => one.Id);
    }
}
