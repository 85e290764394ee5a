using System;
using System.Text;

namespace Navcore
{
    /// <summary>A buffer that grows and never shrinks, so steady use allocates nothing.</summary>
    internal sealed class Bytes
    {
        public byte[] Data { get; private set; } = new byte[256];
        public int Length { get; set; }

        public void Reserve(int more)
        {
            if (more <= Data.Length - Length) return;
            byte[] data = Data;
            Array.Resize(ref data, (int)Math.Min(2L * checked(Length + more), int.MaxValue - 64));
            Data = data;
        }

        public void Add(int value)
        {
            Reserve(1);
            Data[Length++] = (byte)value;
        }

        public void Add(byte[] source, int start, int count)
        {
            Reserve(count);
            Buffer.BlockCopy(source, start, Data, Length, count);
            Length += count;
        }

        public void Add(string text)
        {
            Reserve(Encoding.UTF8.GetByteCount(text));
            Length += Encoding.UTF8.GetBytes(text, 0, text.Length, Data, Length);
        }

        public void AddBigEndian(long value, int size)
        {
            for (int place = size - 1; place >= 0; place--) Add((int)(value >> 8 * place));
        }

        public void AddLittleEndian(long value)
        {
            Reserve(8);
            for (int place = 0; place < 8; place++) Data[Length++] = (byte)(value >> 8 * place);
        }

        public void DropFirst(int count)
        {
            if (count == 0) return;
            Length -= count;
            Buffer.BlockCopy(Data, count, Data, 0, Length);
        }

        public static long BigEndian(byte[] data, int start, int size)
        {
            long value = 0;
            for (int place = 0; place < size; place++) value = value << 8 | data[start + place];
            return value;
        }
    }
}
