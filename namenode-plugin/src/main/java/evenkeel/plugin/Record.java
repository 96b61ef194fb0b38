package evenkeel.plugin;

import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * One of evenkeel's records, as last read. {@code /system/evenkeel/NAME/NUMBER-ID-BYTES/PART} holds a generation of
 * its text in extended attributes, and the highest generation counts.
 */
final class Record<T> {
  private static final Pattern GENERATION = Pattern.compile("\\d{1,18}-\\d{1,10}-\\d{1,9}");
  private static final String CHUNK_PREFIX = "trusted.evenkeel.";
  private static final long MOST_BYTES = 32 << 20;

  final Path folder;
  /** Null if the record is missing or corrupt. */
  final T content;
  /** Why it is corrupt, or null. */
  final String fault;
  private final String generation;
  private final Function<String, T> parser;

  Record(String name, Function<String, T> parser) {
    this(new Path("/system/evenkeel", name), parser, null, null, null);
  }

  private Record(Path folder, Function<String, T> parser, String generation, T content, String fault) {
    this.folder = folder;
    this.parser = parser;
    this.generation = generation;
    this.content = content;
    this.fault = fault;
  }

  /** This same object if nothing has changed, which takes one call. */
  Record<T> reread(FileSystem fs) throws IOException {
    String newest = newest(fs);
    if (newest == null ? generation == null : newest.equals(generation)) {
      return this;
    }
    try {
      return new Record<>(folder, parser, newest, newest == null ? null : parser.apply(text(fs, newest)), null);
    } catch (FileNotFoundException e) {
      // Unless a writer has just replaced it, which the next reading will find.
      return newest.equals(newest(fs)) ? new Record<>(folder, parser, newest, null, "a part is missing") : this;
    } catch (RuntimeException e) {
      return new Record<>(folder, parser, newest, null, String.valueOf(e.getMessage()));
    }
  }

  private String newest(FileSystem fs) throws IOException {
    try {
      return Arrays.stream(fs.listStatus(folder)).map(entry -> entry.getPath().getName())
          .filter(name -> GENERATION.matcher(name).matches())
          .max(Comparator.<String>comparingLong(name -> field(name, 0)).thenComparingLong(name -> field(name, 1)))
          .orElse(null);
    } catch (FileNotFoundException e) {
      return null;
    }
  }

  private static long field(String generation, int at) {
    return Long.parseLong(generation.split("-")[at]);
  }

  private String text(FileSystem fs, String name) throws IOException {
    long length = field(name, 2);
    Stored.require(length <= MOST_BYTES, "it is too long");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int part = 0; bytes.size() < length; part++) {
      Map<String, byte[]> attributes = new TreeMap<>(fs.getXAttrs(new Path(folder, name + "/" + part)));
      attributes.keySet().removeIf(key -> !key.startsWith(CHUNK_PREFIX));
      Stored.require(!attributes.isEmpty(), "a part is empty");
      attributes.values().forEach(chunk -> bytes.write(chunk, 0, chunk.length));
    }
    Stored.require(bytes.size() == length, "its length is wrong");
    return new String(bytes.toByteArray(), StandardCharsets.UTF_8);
  }
}
