package lab;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;

/** File contents that follow from the path and the offset, so the right checksum is always known. */
final class Content {
  private static final int CHUNK = 1 << 16;
  private static final int WORD = 512;
  private static final int VOCABULARY = 16;

  private Content() {}

  static void write(OutputStream out, Path path, long from, long to) throws IOException {
    long seed = (long) path.toUri().getPath().hashCode() << 32;
    ByteBuffer chunk = ByteBuffer.allocate(CHUNK);
    for (long start = from - from % CHUNK; start < to; start += CHUNK) {
      for (int i = 0; i < CHUNK; i += 8) {
        long mixed = (seed + start + i) * 0x9E3779B97F4A7C15L;
        chunk.putLong(i, mixed ^ mixed >>> 29);
      }
      int skip = (int) Math.max(from - start, 0);
      out.write(chunk.array(), skip, (int) Math.min(to - start, CHUNK) - skip);
    }
  }

  static void writeWords(OutputStream out, long bytes) throws IOException {
    byte[] chunk = new byte[CHUNK];
    for (int i = 0; i < CHUNK; i++) {
      chunk[i] = (byte) (i % WORD == WORD - 1 ? '\n' : 'a' + i / WORD % VOCABULARY);
    }
    for (long left = bytes; left > 0; left -= CHUNK) {
      out.write(chunk, 0, (int) Math.min(left, CHUNK));
    }
  }

  static long expectedChecksum(Path path, long length) throws IOException {
    CheckedOutputStream sink = sink();
    write(sink, path, 0, length);
    return sink.getChecksum().getValue();
  }

  static long readChecksum(Path path) throws IOException {
    CheckedOutputStream sink = sink();
    IOUtils.copyBytes(Client.fs(path).open(path), sink, CHUNK, true);
    return sink.getChecksum().getValue();
  }

  private static CheckedOutputStream sink() {
    return new CheckedOutputStream(new IOUtils.NullOutputStream(), new CRC32());
  }
}
