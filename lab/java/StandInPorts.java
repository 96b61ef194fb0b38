package lab;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.hadoop.hdfs.protocol.datatransfer.DataTransferProtocol;
import org.apache.hadoop.hdfs.protocol.datatransfer.Op;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.BlockOpResponseProto;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.OpReplaceBlockProto;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.OpWriteBlockProto;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.Status;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.thirdparty.protobuf.CodedInputStream;
import org.apache.hadoop.thirdparty.protobuf.InvalidProtocolBufferException;
import org.apache.hadoop.util.Time;

/** The transfer ports of all stand-ins, served by one thread. */
final class StandInPorts {
  private static final long TICK_MS = 25;
  private static final int BACKLOG = 256;
  private static final int LONGEST_REQUEST = 4096;
  /** The protocol's version and the operation's code. */
  private static final int PREFIX_BYTES = 3;
  /** Open files that are left for the NameNode and the shared IPC port. */
  private static final int SPARE_FILES = 500;

  private final Selector selector = Selector.open();
  private final StandInMoves moves;
  /** Ports whose callers wait in the backlog until this process may open a file again. */
  private final Queue<SelectionKey> paused = new ArrayDeque<>();
  private long freeFiles;

  StandInPorts(StandInMoves moves) throws IOException {
    this.moves = moves;
  }

  /** Opens one more port, and returns its number. */
  int listen() throws IOException {
    ServerSocketChannel port = ServerSocketChannel.open().bind(new InetSocketAddress(StandIns.HOST, 0), BACKLOG);
    port.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    return port.socket().getLocalPort();
  }

  /** Returns whether the caller is still there. A reply is far smaller than a socket's buffer. */
  static boolean reply(SocketChannel caller, Status status, String message) {
    BlockOpResponseProto.Builder reply = BlockOpResponseProto.newBuilder().setStatus(status);
    try {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      (message == null ? reply : reply.setMessage(message)).build().writeDelimitedTo(bytes);
      return caller.write(ByteBuffer.wrap(bytes.toByteArray())) == bytes.size();
    } catch (IOException gone) {
      return false;
    }
  }

  void serve() throws IOException {
    UnixOperatingSystemMXBean system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    freeFiles = Math.max(1, system.getMaxFileDescriptorCount() - system.getOpenFileDescriptorCount() - SPARE_FILES);
    for (long nextTick = 0; ; ) {
      selector.select(Math.max(1, nextTick - Time.monotonicNow()));
      for (SelectionKey key : selector.selectedKeys()) {
        if (key.isAcceptable()) {
          accept(key);
        } else {
          read(key);
        }
      }
      selector.selectedKeys().clear();
      long now = Time.monotonicNow();
      if (now >= nextTick) {
        nextTick = now + TICK_MS;
        moves.advance(now).forEach(this::close);
        for (long room = freeFiles; room > 0 && !paused.isEmpty(); room--) {
          paused.remove().interestOps(SelectionKey.OP_ACCEPT);
        }
      }
    }
  }

  private void accept(SelectionKey port) throws IOException {
    if (freeFiles == 0) {
      paused.add(port.interestOps(0));
      return;
    }
    SocketChannel caller = ((ServerSocketChannel) port.channel()).accept();
    if (caller != null) {
      freeFiles--;
      caller.socket().setTcpNoDelay(true);
      caller.configureBlocking(false).register(selector, SelectionKey.OP_READ, ByteBuffer.allocate(LONGEST_REQUEST));
    }
  }

  private void close(SocketChannel caller) {
    IOUtils.closeStream(caller);
    freeFiles++;
  }

  private void read(SelectionKey key) {
    SocketChannel caller = (SocketChannel) key.channel();
    ByteBuffer bytes = (ByteBuffer) key.attachment();
    try {
      boolean mayGrow = caller.read(bytes) >= 0 && bytes.hasRemaining();
      byte[] request = wholeRequest(bytes);
      if (request != null) {
        key.attach(null);
        key.cancel();
      }
      if (request == null ? !mayGrow : !dispatch(caller, bytes.getShort(0), bytes.get(2), request)) {
        close(caller);
      }
    } catch (IOException e) {
      e.printStackTrace();
      close(caller);
    }
  }

  /** Null until all of it has come. */
  private static byte[] wholeRequest(ByteBuffer bytes) throws IOException {
    int length = Math.max(0, bytes.position() - PREFIX_BYTES);
    try {
      return CodedInputStream.newInstance(bytes.array(), PREFIX_BYTES, length).readByteArray();
    } catch (InvalidProtocolBufferException cutShort) {
      return null;
    }
  }

  /** Returns whether the connection is still in use. */
  private boolean dispatch(SocketChannel caller, short version, byte op, byte[] request) throws IOException {
    StandIn node = StandIns.at(caller.socket().getLocalPort());
    if (version != DataTransferProtocol.DATA_TRANSFER_VERSION) {
      throw new IOException("a stand-in does not speak version " + version + " of the transfer protocol");
    } else if (op == Op.REPLACE_BLOCK.code) {
      return moves.start(caller, node, OpReplaceBlockProto.parseFrom(request));
    } else if (op == Op.WRITE_BLOCK.code) {
      new Thread(new StandInWrite(caller, node, OpWriteBlockProto.parseFrom(request))).start();
      // Writes are few, and come out of the spare files.
      freeFiles++;
      return true;
    }
    reply(caller, Status.ERROR_UNSUPPORTED, "a stand-in holds no bytes");
    return false;
  }
}
