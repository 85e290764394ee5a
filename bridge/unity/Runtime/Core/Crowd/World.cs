using System;
using System.Collections.Generic;

namespace Navcore
{
    /// <summary>A crowd on the server. It opens with its first member, and is built again if it is lost.</summary>
    public sealed class World
    {
        const float LongestStep = 0.5f; // Game time beyond it is dropped, so that an outage ends in no leap.
        const double SecondsAfterFault = 1;

        readonly List<Member> members = new List<Member>();
        readonly CommandBatch batch = new CommandBatch();
        readonly Roster roster = new Roster();
        readonly Channel channel;
        readonly Call opening, ticking;
        readonly float interval;
        LeaseKeeper keeper;
        string token;
        bool isWanted, isClosed, hasJustStepped, hasFault;
        double retryAt;
        float owed, span, played;
        float? step; // The seconds that the tick under way steps by, or null

        internal World(Client client)
        {
            (Client, channel, interval) = (client, new Channel(client.Settings), 1 / client.Settings.TickRate);
            (opening, ticking) = (new Call { OnReply = TakeOpening }, new Call { OnReply = TakeTick });
        }

        /// <summary>How many steps the server has made for this client.</summary>
        public long Steps { get; private set; }

        internal Client Client { get; }
        internal bool IsWell => !hasFault;
        internal bool AwaitsReply => !channel.IsIdle;

        /// <summary>How far agents are shown along the way to their latest positions, from 0 to 1.</summary>
        internal float Blend { get; private set; } = 1;

        /// <summary>Adds an agent or an obstacle, and returns it.</summary>
        public T Add<T>(T member) where T : Member
        {
            if (isClosed) throw new ObjectDisposedException(nameof(World));
            if (member.World != null) throw new InvalidOperationException("it has been added to a world already");
            (member.World, isWanted) = (this, true);
            members.Add(member);
            return member;
        }

        /// <summary>Sends agents as a group: they share a route and a pace, and spread out round the goal.</summary>
        public void SendTogether(IEnumerable<Agent> agents, Point goal)
        {
            var group = new object();
            foreach (Agent agent in agents) agent.Go(goal, 0, group);
        }

        internal void Update(float seconds)
        {
            if (!isWanted) return;
            owed = Math.Min(owed + seconds, LongestStep);
            channel.Poll();
            bool isFree = !AwaitsReply && !Client.Structures.HoldsWorld && Clock.Now >= retryAt;
            if (isFree && SendNext(seconds)) channel.Poll();
            played = Math.Min(played + seconds, span);
            Blend = span > 0 ? played / span : 1;
        }

        internal void Close(double deadline)
        {
            isClosed = true;
            foreach (Member member in members) member.Remove();
            // An opening under way is waited for, or its world would linger for a whole lease.
            if (token == null && channel.IsConnected) channel.Finish(deadline);
            if (token != null)
            {
                SendClosing();
                Forget();
                channel.Finish(deadline);
            }
            channel.SayGoodbye(deadline);
            channel.Dispose();
        }

        bool SendNext(float seconds)
        {
            if (token == null) return SendOpening();
            bool isDue = owed + seconds / 2 >= interval;
            // Trials and steps take turns, so that neither starves the other at a low frame rate.
            if (batch.HasSuspects && (hasJustStepped || !isDue) && SendTick(null)) return true;
            // In a pause, a step of no length still spawns and plans.
            return (isDue || seconds == 0) && SendTick(isDue ? owed : 0);
        }

        bool SendOpening()
        {
            Message message = Protocol.OpenWorld(channel.Begin(opening));
            Client.Settings.WriteMap(message, Client.Settings.Copy);
            foreach (var option in Client.Settings.WorldOptions) message.Key(option.Key).Write(option.Value);
            channel.Send(opening);
            return true;
        }

        void SendClosing()
        {
            var closing = new Call();
            Protocol.CloseWorld(channel.Begin(closing), token);
            channel.Send(closing);
        }

        /// <summary>Sends a tick if one is needed, and returns whether it was. With null it tries the suspects.</summary>
        bool SendTick(float? seconds)
        {
            members.RemoveAll(member => member.IsRemoved && member.Id == Member.NoId);
            for (int mostChanges = int.MaxValue; ; mostChanges = batch.Changes / 2)
            {
                batch.Gather(members, isTrial: seconds == null, channel.MostCommands, mostChanges);
                if (batch.Changes == 0 && !(seconds > 0)) return false;
                Message message = channel.Begin(ticking);
                if (seconds.HasValue) roster.WriteStep(message, token, seconds.Value, members);
                else Protocol.Tick(message, token);
                batch.Write(message);
                if (message.Bytes.Length <= channel.MostBytes || batch.Changes <= 1) break;
            }
            (step, owed) = (seconds, owed - (seconds ?? 0));
            batch.MarkSent();
            keeper.NoteUse();
            channel.Send(ticking);
            return true;
        }

        void TakeOpening(Value reply)
        {
            if (reply.IsNil) return;
            if (!reply["status"].Is("ok"))
            {
                Report(new NavcoreException(reply));
                return;
            }
            (token, hasFault, owed) = (reply["world"].AsString(), false, Math.Min(owed, interval));
            if (!isClosed) keeper = new LeaseKeeper(Client.Settings, token, reply["lease"].AsDouble());
        }

        void TakeTick(Value reply)
        {
            if (isClosed) return;
            bool isOk = reply["status"].Is("ok");
            hasJustStepped = isOk && step.HasValue;
            if (!isOk)
            {
                TakeFailure(new NavcoreException(reply), reply["command"]);
                return;
            }
            if (batch.Accept(reply["results"])) roster.Index(members);
            if (step == null) return;
            roster.TakeFrame(reply, Client.Axes);
            // Up to a tick of what was not yet shown is kept in hand, against replies that come unevenly.
            (span, played) = (Math.Min(span - played, interval) + step.Value, 0);
            Blend = 0;
            Steps++;
        }

        void TakeFailure(NavcoreException error, Value command)
        {
            owed += step ?? 0;
            bool isOneChangeTooLarge = command.IsNil && error.Status == "over_limit" && batch.Changes == 1;
            if (!command.IsNil || isOneChangeTooLarge)
            {
                batch.Refuse(command.IsNil ? 0 : (int)command.AsLong(), error);
                if (error.Status != "server_error") return;
            }
            if (error.Status != "no_world")
            {
                // There is no telling what state the world is in.
                Report(error);
                SendClosing();
            }
            Forget();
            foreach (Member member in members) member.StartOver();
        }

        void Forget()
        {
            keeper?.Dispose();
            roster.Clear();
            token = null;
        }

        void Report(NavcoreException error)
        {
            (hasFault, retryAt) = (true, Clock.Now + SecondsAfterFault);
            Client.Report($"the world cannot run: {error.Message}");
        }
    }
}
