using System;
using System.Collections.Generic;
using System.Text;

namespace Navcore
{
    /// <summary>Writes msgpack in its shortest form.</summary>
    internal sealed class Message
    {
        public readonly Bytes Bytes = new Bytes();
        int openMap, fields;

        public Message Restart()
        {
            Bytes.Length = 0;
            return BeginMap();
        }

        /// <summary>Begins a map that takes all later keys, so a nested one must be its parent's last field.</summary>
        public Message BeginMap()
        {
            (openMap, fields) = (Bytes.Length, 0);
            Bytes.Add(0x80);
            return this;
        }

        public Message Key(string name)
        {
            if (++fields == 16) WidenMap();
            if (fields < 16) Bytes.Data[openMap]++;
            else (Bytes.Data[openMap + 1], Bytes.Data[openMap + 2]) = ((byte)(fields >> 8), (byte)fields);
            return Text(name);
        }

        public Message Text(string text)
        {
            int size = Encoding.UTF8.GetByteCount(text);
            if (size < 32) Bytes.Add(0xa0 | size);
            else Sized(0xd9, size);
            Bytes.Add(text);
            return this;
        }

        public Message Flag(bool value) => Tagged(value ? 0xc3 : 0xc2, 0, 0);

        public Message Number(double value) => Tagged(0xcb, BitConverter.DoubleToInt64Bits(value), 8);

        public Message Integer(long value) => value switch
        {
            < int.MinValue => Tagged(0xd3, value, 8),
            < short.MinValue => Tagged(0xd2, value, 4),
            < sbyte.MinValue => Tagged(0xd1, value, 2),
            < -32 => Tagged(0xd0, value, 1),
            < 128 => Tagged((int)value, 0, 0),
            <= uint.MaxValue => Sized(0xcc, value),
            _ => Tagged(0xcf, value, 8),
        };

        public Message BeginArray(int count) => Collection(0x90, 0xdc, count);

        /// <summary>Begins a bin, which that many calls of <c>Pack</c> must fill.</summary>
        public Message BeginPacked(int count) => Sized(0xc4, 8L * count);

        public void Pack(long value) => Bytes.AddLittleEndian(value);

        public void Pack(double value) => Pack(BitConverter.DoubleToInt64Bits(value));

        public void Packed(Column<long> values)
        {
            BeginPacked(values.Count);
            for (int row = 0, count = values.Count; row < count; row++) Pack(values[row]);
        }

        public void Packed(Column<double> values)
        {
            BeginPacked(values.Count);
            for (int row = 0, count = values.Count; row < count; row++) Pack(values[row]);
        }

        public void Packed(float[] values)
        {
            Sized(0xc4, 4L * values.Length);
            foreach (float value in values)
                for (int bits = BitConverter.SingleToInt32Bits(value), shift = 0; shift < 32; shift += 8) Bytes.Add(bits >> shift);
        }

        /// <summary>Writes any value that a raw request may hold.</summary>
        public void Write(object value)
        {
            switch (value)
            {
                case null: Bytes.Add(0xc0); break;
                case bool flag: Flag(flag); break;
                case int or uint or long: Integer(Convert.ToInt64(value)); break;
                case float or double: Number(Convert.ToDouble(value)); break;
                case string text: Text(text); break;
                case byte[] bin: Sized(0xc4, bin.Length).Bytes.Add(bin, 0, bin.Length); break;
                case long[] integers: Packed(integers); break;
                case float[] singles: Packed(singles); break;
                case double[] numbers: Packed(numbers); break;
                case IReadOnlyDictionary<string, object> map:
                    Collection(0x80, 0xde, map.Count);
                    foreach (var field in map) Text(field.Key).Write(field.Value);
                    break;
                case IReadOnlyList<object> items:
                    BeginArray(items.Count);
                    foreach (object item in items) Write(item);
                    break;
                default: throw new ArgumentException($"a request cannot hold {value}");
            }
        }

        void WidenMap()
        {
            Bytes.AddBigEndian(0, 2);
            Buffer.BlockCopy(Bytes.Data, openMap + 1, Bytes.Data, openMap + 3, Bytes.Length - openMap - 3);
            Bytes.Data[openMap] = 0xde;
        }

        Message Collection(int shortTag, int longTag, int count) =>
            count < 16 ? Tagged(shortTag | count, 0, 0)
            : count <= ushort.MaxValue ? Tagged(longTag, count, 2)
            : Tagged(longTag + 1, count, 4);

        // The tags for 8, 16 and 32 bits follow one another.
        Message Sized(int tag, long value) =>
            value <= byte.MaxValue ? Tagged(tag, value, 1)
            : value <= ushort.MaxValue ? Tagged(tag + 1, value, 2)
            : Tagged(tag + 2, value, 4);

        Message Tagged(int tag, long value, int size)
        {
            Bytes.Add(tag);
            Bytes.AddBigEndian(value, size);
            return this;
        }
    }
}
