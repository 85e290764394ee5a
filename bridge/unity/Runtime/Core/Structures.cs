using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>Keeps the map in step with structures, one request at a time, and adds them again if it loses them.</summary>
    public sealed class Structures
    {
        readonly Client client;
        readonly HashSet<Structure> all = new HashSet<Structure>();
        readonly HashSet<Structure> awaited = new HashSet<Structure>(); // those that the server has yet to answer for at all
        readonly Queue<Structure> due = new Queue<Structure>();
        bool isBusy, isClosed;

        internal Structures(Client client)
        {
            this.client = client;
            client.Map.Emptied += StartOver;
        }

        /// <summary>Whether the world must wait, or an agent would be put on the ground under a floor that is to come.</summary>
        internal bool HoldsWorld => awaited.Count > 0 || all.Count > 0 && !client.IsConnected;

        /// <summary>Adds a structure, and returns it.</summary>
        public Structure Add(Structure structure)
        {
            if (isClosed) throw new ObjectDisposedException(nameof(Structures));
            if (structure.Owner != null) throw new InvalidOperationException("it has been added to a map already");
            structure.Owner = this;
            all.Add(structure);
            awaited.Add(structure);
            Note(structure);
            return structure;
        }

        internal void Note(Structure structure)
        {
            if (!structure.IsDue) due.Enqueue(structure);
            structure.IsDue = true;
        }

        /// <summary>Queues the next requests, and returns whether any structure was due.</summary>
        internal bool Update()
        {
            if (isBusy || due.Count == 0 || !client.IsConnected) return false;
            while (!isBusy && due.Count > 0)
            {
                Structure next = due.Dequeue();
                next.IsDue = false;
                isBusy = !next.IsRemoved && !next.Mesh.IsEmpty;
                if (isBusy) client.Map.Place(next.Mesh, next.Position, next.Yaw, reply => Take(next, reply));
                else Withdraw(next);
                if (next.IsRemoved) all.Remove(next);
            }
            return true;
        }

        internal void Close()
        {
            isClosed = true;
            foreach (Structure structure in all)
            {
                if (client.Settings.IsShared) Withdraw(structure); // The copy outlives this client.
                structure.Placed = null;
                structure.Remove();
            }
        }

        // A moved structure is added before the old one goes, so that nobody slips through meanwhile.
        void Take(Structure structure, Value reply)
        {
            if (reply.IsNil) return;
            isBusy = false;
            Withdraw(structure);
            if (reply["status"].Is("ok")) structure.Placed = (reply["structure"].AsLong(), client.Hello["server"].AsString());
            else
            {
                var error = new NavcoreException(reply);
                client.Notify(() => structure.Refuse(error));
            }
            if (isClosed) Withdraw(structure);
        }

        void Withdraw(Structure structure)
        {
            if (structure.Placed is var (id, server)) client.Map.Withdraw(id, server);
            structure.Placed = null;
            awaited.Remove(structure);
        }

        void StartOver()
        {
            foreach (Structure structure in all)
            {
                structure.Placed = null;
                awaited.Add(structure);
                Note(structure);
            }
        }
    }
}
