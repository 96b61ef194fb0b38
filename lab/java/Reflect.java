package lab;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;

/** Reaches what Hadoop keeps private, or what differs between its versions. */
final class Reflect {
  private Reflect() {}

  static Field field(Object owner, String name) throws NoSuchFieldException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  /** Calls a public method, dropping the trailing arguments that an older version lacks. */
  static Object call(Object owner, String name, Object... args) throws ReflectiveOperationException {
    for (Method method : owner.getClass().getMethods()) {
      if (method.getName().equals(name) && method.getParameterCount() <= args.length) {
        return method.invoke(owner, Arrays.copyOf(args, method.getParameterCount()));
      }
    }
    throw new NoSuchMethodException(name);
  }
}
