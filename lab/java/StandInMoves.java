package lab;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSConfigKeys;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.OpReplaceBlockProto;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.Status;
import org.apache.hadoop.hdfs.protocolPB.PBHelperClient;

/** The moves in flight between stand-ins. Each takes as long as the throttles at its two ends allow. */
final class StandInMoves {
  /** Half a DataNode's socket time-out. */
  private static final long PROGRESS_MS = 30_000;
  /** Each round hands on what the moves that are held up at their other end left over. */
  private static final int SHARING_ROUNDS = 4;

  private final List<Move> inFlight = new ArrayList<>();
  private final int permits;
  private long bytesMoved;
  private long bytesAcrossRacks;

  private static final class Move {
    SocketChannel caller;
    StandIn proxy;
    StandIn target;
    Block block;
    String deleteHint;
    long bytesLeft;
    long nextProgress;
  }

  StandInMoves(Configuration conf) {
    permits = conf.getInt(DFSConfigKeys.DFS_DATANODE_BALANCE_MAX_NUM_CONCURRENT_MOVES_KEY,
        DFSConfigKeys.DFS_DATANODE_BALANCE_MAX_NUM_CONCURRENT_MOVES_DEFAULT);
  }

  synchronized int count() {
    return inFlight.size();
  }

  /** Bytes moved, and those of them whose proxy and target are in different racks. */
  synchronized long[] traffic() {
    return new long[] {bytesMoved, bytesAcrossRacks};
  }

  /** Starts a move, or refuses it and returns false. */
  synchronized boolean start(SocketChannel caller, StandIn target, OpReplaceBlockProto request) throws IOException {
    ExtendedBlock asked = PBHelperClient.convert(request.getHeader().getBlock());
    StandIn proxy = StandIns.at(request.getSource().getId().getXferPort());
    Block block = proxy == null ? null : proxy.replica(asked.getBlockId());
    String refusal = refusal(caller, asked, block, proxy, target);
    if (refusal != null) {
      StandInPorts.reply(caller, Status.ERROR, refusal);
      return false;
    }
    Move move = new Move();
    move.caller = caller;
    move.proxy = proxy;
    move.target = target;
    move.block = block;
    move.deleteHint = request.getDelHint();
    move.bytesLeft = StandIn.footprint(block);
    proxy.throttle.addMoves(1);
    target.throttle.addMoves(1);
    target.reserve(block);
    inFlight.add(move);
    return true;
  }

  /** Tools tell refusals apart by their text, so these are a DataNode's words, in its order. */
  private String refusal(SocketChannel caller, ExtendedBlock asked, Block block, StandIn proxy, StandIn target)
      throws IOException {
    String quota = " because threads quota=" + permits + " is exceeded.";
    if (target.throttle.moves() >= permits) {
      return "Not able to receive block " + asked.getBlockId() + " from " + caller.getRemoteAddress() + quota;
    }
    String cause;
    if (proxy == null) {
      cause = "java.net.ConnectException: Connection refused";
    } else if (proxy.throttle.moves() >= permits) {
      cause = "java.io.IOException: Got error, status=ERROR, status message Not able to copy block "
          + asked.getBlockId() + " to /" + target.id.getXferAddr() + quota + ", copy block " + asked + " from /"
          + proxy.id.getXferAddr();
    } else if (block == null || block.getGenerationStamp() != asked.getGenerationStamp()) {
      cause = "java.io.EOFException: Unexpected EOF while trying to read response from server";
    } else if (target.holdsOrAwaits(block)) {
      cause = "org.apache.hadoop.hdfs.server.datanode.ReplicaAlreadyExistsException: Block " + asked
          + " already exists in state FINALIZED and thus cannot be created.";
    } else if (target.remaining() < block.getNumBytes()) {
      cause = "org.apache.hadoop.util.DiskChecker$DiskOutOfSpaceException: Out of space: The volume with the most"
          + " available space (=" + target.remaining() + " B) is less than the block size (=" + block.getNumBytes()
          + " B).";
    } else {
      return null;
    }
    return "opReplaceBlock " + asked + " received exception " + cause;
  }

  /** Lets time pass, and returns the connections of the moves that ended. */
  synchronized List<SocketChannel> advance(long now) {
    for (int round = 0; round < SHARING_ROUNDS && shareBudgets(now); ) {
      round++;
    }
    List<SocketChannel> ended = new ArrayList<>();
    inFlight.removeIf(move -> ends(move, now) && ended.add(move.caller));
    return ended;
  }

  /** Returns whether any move could go on. */
  private boolean shareBudgets(long now) {
    List<Move> ready = new ArrayList<>();
    for (Move move : inFlight) {
      if (move.bytesLeft > 0 && move.proxy.throttle.isOpen(now) && move.target.throttle.isOpen(now)) {
        move.proxy.throttle.claim();
        move.target.throttle.claim();
        ready.add(move);
      }
    }
    for (Move move : ready) {
      long bytes = Math.min(move.bytesLeft, Math.min(move.proxy.throttle.share(), move.target.throttle.share()));
      move.proxy.throttle.spend(bytes);
      move.target.throttle.spend(bytes);
      move.bytesLeft -= bytes;
    }
    return !ready.isEmpty();
  }

  private boolean ends(Move move, long now) {
    // As on a DataNode, only a failed progress note cancels a move.
    boolean cancelled = false;
    if (now >= move.nextProgress) {
      move.nextProgress = now + PROGRESS_MS;
      cancelled = !StandInPorts.reply(move.caller, Status.IN_PROGRESS, null);
    }
    if (!cancelled && move.bytesLeft > 0) {
      return false;
    }
    move.proxy.throttle.addMoves(-1);
    move.target.throttle.addMoves(-1);
    move.target.release(move.block);
    if (!cancelled) {
      move.target.receive(move.block, move.deleteHint);
      bytesMoved += move.block.getNumBytes();
      bytesAcrossRacks += move.proxy.rack.equals(move.target.rack) ? 0 : move.block.getNumBytes();
      StandInPorts.reply(move.caller, Status.SUCCESS, null);
    }
    return true;
  }
}
