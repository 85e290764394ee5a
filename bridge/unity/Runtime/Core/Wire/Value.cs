using System;
using System.IO;
using System.Text;

namespace Navcore
{
    /// <summary>A reply, or a part of one. It reads the msgpack where it lies.</summary>
    public readonly struct Value
    {
        enum Kind { Nil, Flag, Unsigned, Signed, Float, Text, Bin, Extension, Array, Map }

        readonly byte[] data;
        readonly Kind kind;
        readonly int head, body, size; // The size is in items for an array or map, and else in bytes.

        Value(byte[] data, int start)
        {
            int tag = data[start];
            // A width is that of the size which follows the tag.
            (Kind kind, int width, int size) form = tag switch
            {
                < 0x80 => (Kind.Unsigned, -1, 1),
                < 0x90 => (Kind.Map, 0, tag & 15),
                < 0xa0 => (Kind.Array, 0, tag & 15),
                < 0xc0 => (Kind.Text, 0, tag & 31),
                < 0xc2 => (Kind.Nil, 0, 0),
                < 0xc4 => (Kind.Flag, -1, 1),
                < 0xc7 => (Kind.Bin, 1 << tag - 0xc4, 0),
                < 0xca => (Kind.Extension, 1 << tag - 0xc7, 1),
                < 0xcc => (Kind.Float, 0, 4 << tag - 0xca),
                < 0xd0 => (Kind.Unsigned, 0, 1 << tag - 0xcc),
                < 0xd4 => (Kind.Signed, 0, 1 << tag - 0xd0),
                < 0xd9 => (Kind.Extension, 0, 1 + (1 << tag - 0xd4)),
                < 0xdc => (Kind.Text, 1 << tag - 0xd9, 0),
                < 0xde => (Kind.Array, 2 << tag - 0xdc, 0),
                < 0xe0 => (Kind.Map, 2 << tag - 0xde, 0),
                _ => (Kind.Signed, -1, 1), // At -1 the tag is itself the body.
            };
            (this.data, kind, head, body) = (data, form.kind, start, start + 1 + form.width);
            long stated = body <= data.Length ? Bytes.BigEndian(data, start + 1, form.width) : 0;
            size = (int)Math.Min(form.size + stated, int.MaxValue);
        }

        /// <summary>True also for a field that is missing.</summary>
        public bool IsNil => kind == Kind.Nil;

        /// <summary>The items of an array or a map, or the bytes of a bin.</summary>
        public int Count => size;

        public Value this[string key]
        {
            get
            {
                Expect(Kind.Map);
                for (int field = 0, place = body; field < size; field++)
                {
                    var name = new Value(data, place);
                    if (name.Is(key)) return name.Next;
                    place = name.Next.End(data.Length);
                }
                return default;
            }
        }

        public Value this[int index]
        {
            get
            {
                Expect(Kind.Array);
                if (index < 0 || index >= size) throw new ArgumentOutOfRangeException(nameof(index));
                var item = new Value(data, body);
                while (index-- > 0) item = item.Next;
                return item;
            }
        }

        public bool AsBool() => data[Expect(Kind.Flag)] == 0xc3;

        public long AsLong()
        {
            if (kind != Kind.Signed) return Bytes.BigEndian(data, Expect(Kind.Unsigned), size);
            int unused = 64 - 8 * size;
            return Bytes.BigEndian(data, body, size) << unused >> unused;
        }

        public double AsDouble()
        {
            if (kind != Kind.Float) return AsLong();
            long bits = Bytes.BigEndian(data, body, size);
            return size == 8 ? BitConverter.Int64BitsToDouble(bits) : BitConverter.Int32BitsToSingle((int)bits);
        }

        public string AsString() => Encoding.UTF8.GetString(data, Expect(Kind.Text), size);

        public byte[] AsBytes() => Unpack<byte>(1);
        public int[] AsInts() => Unpack<int>(4);
        public long[] AsLongs() => Unpack<long>(8);
        public float[] AsFloats() => Unpack<float>(4);
        public double[] AsDoubles() => Unpack<double>(8);

        internal Value Next => new Value(data, End(data.Length));

        internal byte ByteAt(int index) => data[body + index];
        internal long LongAt(int index) => BitConverter.ToInt64(data, body + 8 * index);
        internal float FloatAt(int index) => BitConverter.ToSingle(data, body + 4 * index);

        internal static Value Parse(byte[] data, int start, int count)
        {
            Value value = count > 0 ? new Value(data, start) : default;
            if (value.kind != Kind.Map || value.End(start + count) != start + count) throw Malformed();
            return value;
        }

        /// <summary>For a value that must outlast the buffer that it came in.</summary>
        internal Value Copy()
        {
            var copy = new byte[End(data.Length) - head];
            Buffer.BlockCopy(data, head, copy, 0, copy.Length);
            return new Value(copy, 0);
        }

        /// <summary>Compares with an ASCII text without allocating.</summary>
        internal bool Is(string text)
        {
            if (kind != Kind.Text) return false;
            for (int place = 0; place < Math.Min(size, text.Length); place++)
            {
                if (text[place] > 127) return AsString() == text;
                if (data[body + place] != text[place]) return false;
            }
            return size == text.Length;
        }

        int End(int limit)
        {
            long place = head;
            for (long unread = 1; unread > 0; unread--)
            {
                if (place >= limit) throw Malformed();
                var item = new Value(data, (int)place);
                place = item.body;
                if (item.kind == Kind.Map) unread += 2L * item.size;
                else if (item.kind == Kind.Array) unread += item.size;
                else place += item.size;
            }
            return place <= limit ? (int)place : throw Malformed();
        }

        // Every platform that Unity runs on is little-endian, as the arrays are.
        T[] Unpack<T>(int width) where T : struct
        {
            int start = Expect(Kind.Bin);
            var values = new T[size / width];
            Buffer.BlockCopy(data, start, values, 0, values.Length * width);
            return values;
        }

        int Expect(Kind wanted) =>
            kind == wanted ? body : throw new InvalidDataException($"expected {wanted} in the reply, found {kind}");

        static Exception Malformed() => new InvalidDataException("the reply is not a msgpack map");
    }
}
