package lab;

import org.apache.hadoop.mapreduce.Mapper;

/** A map that holds its container for a while, and does nothing. */
public final class Sleep extends Mapper<Object, Object, Object, Object> {
  private static final long STEP_MS = 100;

  @Override
  public void run(Context context) throws InterruptedException {
    for (long left = context.getConfiguration().getLong("lab.sleep.ms", 0); left > 0; left -= STEP_MS) {
      Thread.sleep(Math.min(left, STEP_MS));
      context.progress();
    }
  }
}
