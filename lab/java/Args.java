package lab;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** The named arguments of one call. */
final class Args {
  private final JsonObject json;

  Args(JsonObject json) {
    this.json = json;
  }

  boolean has(String name) {
    return json.has(name) && !json.get(name).isJsonNull();
  }

  String text(String name) {
    return json.get(name).getAsString();
  }

  long number(String name) {
    return json.get(name).getAsLong();
  }

  boolean flag(String name) {
    return json.get(name).getAsBoolean();
  }

  String[] texts(String name) {
    return Host.GSON.fromJson(json.get(name), String[].class);
  }

  List<Args> list(String name) {
    List<Args> items = new ArrayList<>();
    for (JsonElement item : json.getAsJsonArray(name)) {
      items.add(new Args(item.getAsJsonObject()));
    }
    return items;
  }

  /** The cluster's configuration, with the call's own settings on top. */
  Configuration settings() {
    Configuration conf = Client.clusterConf();
    for (Map.Entry<String, JsonElement> entry : json.getAsJsonObject("settings").entrySet()) {
      conf.set(entry.getKey(), entry.getValue().getAsString());
    }
    return conf;
  }
}
