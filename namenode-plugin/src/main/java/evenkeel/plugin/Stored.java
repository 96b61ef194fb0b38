package evenkeel.plugin;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;

/** A JSON document that names its format and version. */
abstract class Stored {
  private static final Gson JSON =
      new GsonBuilder().setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES).create();

  private String format;
  private int version;

  /** Throws a RuntimeException for anything but a whole, valid document. */
  static <T extends Stored> T parse(String text, Class<T> type, String format) {
    T document = JSON.fromJson(text, type);
    Stored label = document;
    require(label != null && format.equals(label.format), "its format is not " + format);
    require(label.version == 1, "its version is not 1, so upgrade this jar");
    return document;
  }

  static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
