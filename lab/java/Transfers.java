package lab;

import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.datatransfer.Sender;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.BlockOpResponseProto;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.Status;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.security.token.Token;
import org.apache.log4j.AppenderSkeleton;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;
import org.apache.log4j.spi.LoggingEvent;

/** Moves between DataNodes: makes one, or records those that others make. */
final class Transfers extends AppenderSkeleton {
  /** No counter says which node a copy came from, but both ends log the block. */
  private static final Pattern LINE = Pattern.compile("^(Copied|Moved) (\\S+?:blk_-?\\d+)_");
  private static final List<String[]> SEEN = new ArrayList<>();

  static void watch(Args args) {
    Logger logger = Logger.getLogger(DataNode.class);
    logger.setLevel(Level.INFO);
    logger.addAppender(new Transfers());
  }

  static List<String[]> seen(Args args) {
    synchronized (SEEN) {
      return new ArrayList<>(SEEN);
    }
  }

  static void move(Args args) throws Exception {
    DatanodeInfo source = null;
    for (DatanodeInfo node : Client.fs(new org.apache.hadoop.fs.Path("/")).getDataNodeStats()) {
      source = node.getXferPort() == args.number("from") ? node : source;
    }
    ExtendedBlock block = new ExtendedBlock(args.text("pool"), args.number("id"), 0, args.number("generation"));
    try (Socket target = new Socket("127.0.0.1", (int) args.number("to"))) {
      target.setSoTimeout(60_000);
      Reflect.call(new Sender(new DataOutputStream(target.getOutputStream())), "replaceBlock", block,
          StorageType.valueOf(args.text("storage")), new Token<>(), source.getDatanodeUuid(), source, null);
      BlockOpResponseProto reply;
      do {
        reply = BlockOpResponseProto.parseDelimitedFrom(target.getInputStream());
      } while (reply.getStatus() == Status.IN_PROGRESS);
      if (reply.getStatus() != Status.SUCCESS) {
        throw new IOException(reply.getMessage());
      }
    }
  }

  @Override
  protected void append(LoggingEvent event) {
    Matcher line = LINE.matcher(String.valueOf(event.getMessage()));
    if (!line.find()) {
      return;
    }
    try {
      for (Map.Entry<String, DataNode> node : DataNodes.RUNNING.entrySet()) {
        Object group = Reflect.field(node.getValue(), "threadGroup").get(node.getValue());
        if (group == Thread.currentThread().getThreadGroup()) {
          synchronized (SEEN) {
            SEEN.add(new String[] {line.group(1), line.group(2), node.getKey()});
          }
        }
      }
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {}

  @Override
  public boolean requiresLayout() {
    return false;
  }
}
