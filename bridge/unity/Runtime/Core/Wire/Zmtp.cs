using System;
using System.IO;
using System.Text;

namespace Navcore
{
    /// <summary>A DEALER's side of ZMTP 3.1, from one buffer to another, with no socket.</summary>
    internal sealed class Zmtp
    {
        const int GreetingSize = 64, MechanismAt = 12, More = 1, Long = 2, Command = 4;
        const string Properties = "\vSocket-Type\0\0\0\u0006DEALER";

        public readonly Bytes Inbox = new Bytes(), Outbox = new Bytes();
        readonly string password;
        bool isGreeted;
        int taken;

        public Zmtp(string password)
        {
            this.password = password ?? "";
            Outbox.Add(0xff);
            // The mechanism waits for the server's: given the wrong one, it hangs up before naming its own.
            Outbox.Add("\0\0\0\0\0\0\0\0\u007f\u0003\u0001");
        }

        public bool IsReady { get; private set; }

        string Mechanism => password == "" ? "NULL" : "PLAIN";

        public void Send(Bytes message)
        {
            BeginFrame(0, message.Length);
            Outbox.Add(message.Data, 0, message.Length);
        }

        // A time to live of 0 asks the server to expect nothing of a game that may be paused.
        public void Ping() => SendCommand("PING", "\0\0");

        /// <summary>Answers commands until a message is whole. It is valid until the next call.</summary>
        public bool TryTake(out Value message)
        {
            message = default;
            if (!isGreeted && !TakeGreeting()) return false;
            while (TakeFrame(out int flags, out int start, out int size))
            {
                if ((flags & Command) != 0) Obey(start, size);
                else if ((flags & More) == 0)
                {
                    message = Value.Parse(Inbox.Data, start, size);
                    return true;
                }
            }
            return false;
        }

        public Exception Refusal() => new IOException(
            isGreeted && !IsReady && password != "" ? "the server refused the password" : "the connection was closed");

        bool TakeGreeting()
        {
            if (Inbox.Length > 0 && Inbox.Data[0] != 0xff) throw new IOException("it is not a ZeroMQ server");
            if (Inbox.Length < GreetingSize) return false;
            string wanted = Encoding.ASCII.GetString(Inbox.Data, MechanismAt, 20).TrimEnd('\0');
            if (wanted != Mechanism)
                throw new IOException(wanted switch
                {
                    "PLAIN" => "the server wants a password",
                    "NULL" => "the server takes no password",
                    _ => $"the server wants {wanted}, and this client has only a password",
                });
            (isGreeted, taken) = (true, GreetingSize);
            Outbox.Add(Mechanism.PadRight(GreetingSize - MechanismAt, '\0'));
            if (password == "") SendCommand("READY", Properties);
            else SendPassword();
            return true;
        }

        bool TakeFrame(out int flags, out int start, out int size)
        {
            Inbox.DropFirst(taken);
            taken = size = 0;
            flags = Inbox.Data[0];
            start = (flags & Long) != 0 ? 9 : 2;
            if (Inbox.Length < start) return false;
            long stated = Bytes.BigEndian(Inbox.Data, 1, start - 1);
            if (stated < 0 || stated > 2_000_000_000) throw new IOException("the reply is too large");
            size = (int)stated;
            if (Inbox.Length < start + size) return false;
            taken = start + size;
            return true;
        }

        void Obey(int start, int size)
        {
            int nameSize = size > 0 ? Inbox.Data[start] : 0, rest = size - 1 - nameSize;
            // libzmq sends PLAIN's ERROR with a broken length of name.
            switch (rest < 0 ? "ERROR" : Encoding.ASCII.GetString(Inbox.Data, start + 1, nameSize))
            {
                case "WELCOME": SendCommand("INITIATE", Properties); break;
                case "READY": IsReady = true; break;
                case "ERROR": throw Refusal();
                case "PING":
                    int context = Math.Max(rest - 2, 0);
                    BeginCommand("PONG", context);
                    Outbox.Add(Inbox.Data, start + size - context, context);
                    break;
            }
        }

        void SendPassword()
        {
            const string user = "\anavcore";
            int size = Encoding.UTF8.GetByteCount(password);
            BeginCommand("HELLO", user.Length + 1 + size);
            Outbox.Add(user);
            Outbox.Add(size);
            Outbox.Add(password);
        }

        void SendCommand(string name, string data)
        {
            BeginCommand(name, data.Length);
            Outbox.Add(data);
        }

        void BeginCommand(string name, int size)
        {
            BeginFrame(Command, 1 + name.Length + size);
            Outbox.Add(name.Length);
            Outbox.Add(name);
        }

        void BeginFrame(int flags, int size)
        {
            bool isLong = size > byte.MaxValue;
            Outbox.Add(isLong ? flags | Long : flags);
            Outbox.AddBigEndian(size, isLong ? 8 : 1);
        }
    }
}
