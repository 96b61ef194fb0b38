package lab;

/** One node's byte budget for sending and receiving together, granted by the half second as a DataNode's is. */
final class StandInThrottle {
  private static final long PERIOD_MS = 500;
  /** Periods that began longer ago than this are no longer made up for. */
  private static final long CREDIT_MS = 3 * PERIOD_MS;
  private static final long PACKET_BYTES = 64 << 10;

  private volatile long limit;
  private volatile int moves;
  private long periodStart;
  private long budget;
  private int claims;

  StandInThrottle(long limit) {
    this.limit = limit;
  }

  long limit() {
    return limit;
  }

  void setLimit(long bytesPerSecond) {
    limit = bytesPerSecond > 0 ? bytesPerSecond : limit;
  }

  /** The permits in use. */
  int moves() {
    return moves;
  }

  /** Only the thread that serves moves calls this and the methods below. */
  void addMoves(int change) {
    moves += change;
  }

  boolean isOpen(long now) {
    while (budget <= 0 && now - periodStart >= PERIOD_MS) {
      periodStart = now - periodStart < CREDIT_MS ? periodStart + PERIOD_MS : now;
      budget += Math.max(1, limit * PERIOD_MS / 1000);
    }
    return budget > 0;
  }

  /** Counts one more move among those that are about to share the budget. */
  void claim() {
    claims++;
  }

  long share() {
    return budget > 0 ? Math.max(PACKET_BYTES, budget / claims) : 0;
  }

  /** Ends a claim. What it leaves of its share goes to the others. */
  void spend(long bytes) {
    budget -= bytes;
    claims--;
  }
}
