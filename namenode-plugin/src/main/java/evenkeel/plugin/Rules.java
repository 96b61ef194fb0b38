package evenkeel.plugin;

import com.google.gson.JsonElement;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** evenkeel's standing wishes about paths, of which only those that name a label matter here. */
final class Rules extends Stored {
  private Map<String, JsonElement> paths = Collections.emptyMap();
  private Map<String, List<String>> partitions = Collections.emptyMap();
  /** By path. Another wish has a null label, and hides the label of a shorter path. */
  private final transient Map<String, String> labels = new HashMap<>();
  /** In lower case, for each label that a wish names. */
  final transient Map<String, Set<String>> hosts = new HashMap<>();

  static Rules parse(String text) {
    Rules rules = parse(text, Rules.class, "evenkeel-rules");
    rules.paths.forEach((path, wish) -> {
      JsonElement readOn = wish.isJsonObject() ? wish.getAsJsonObject().get("read_on") : null;
      String label = readOn == null ? null : readOn.getAsString();
      rules.labels.put(path.equals("/") ? "" : path, label);
      if (label != null) {
        require(rules.partitions.get(label) != null, "a label has no hosts");
        rules.hosts.computeIfAbsent(label, it -> rules.partitions.get(it).stream()
            .map(host -> host.toLowerCase(Locale.ROOT)).collect(Collectors.toSet()));
      }
    });
    return rules;
  }

  /** By the longest path that holds the file, or null. */
  String labelOf(String file) {
    String path = file;
    while (!labels.containsKey(path) && !path.isEmpty()) {
      path = path.substring(0, Math.max(0, path.lastIndexOf('/')));
    }
    return labels.get(path);
  }
}
