package lab;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.datatransfer.PacketHeader;
import org.apache.hadoop.hdfs.protocol.datatransfer.PacketReceiver;
import org.apache.hadoop.hdfs.protocol.datatransfer.PipelineAck;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.OpWriteBlockProto;
import org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos.Status;
import org.apache.hadoop.hdfs.protocolPB.PBHelperClient;

/** Acknowledges a new block for its whole pipeline and drops the bytes, as Hadoop's balancer writes to its lock. */
final class StandInWrite implements Runnable {
  private final SocketChannel caller;
  private final Block block;
  private final List<StandIn> pipeline = new ArrayList<>();

  StandInWrite(SocketChannel caller, StandIn first, OpWriteBlockProto request) {
    this.caller = caller;
    block = PBHelperClient.convert(request.getHeader().getBaseHeader().getBlock()).getLocalBlock();
    pipeline.add(first);
    request.getTargetsList().forEach(node -> pipeline.add(StandIns.at(node.getId().getXferPort())));
  }

  @Override
  public void run() {
    int[] successes = new int[pipeline.size()];
    Arrays.fill(successes, PipelineAck.combineHeader(PipelineAck.ECN.DISABLED, Status.SUCCESS));
    try (SocketChannel open = caller; PacketReceiver packets = new PacketReceiver(false)) {
      open.configureBlocking(true);
      StandInPorts.reply(open, Status.SUCCESS, null);
      PacketHeader packet;
      do {
        packets.receiveNextPacket(open.socket().getInputStream());
        packet = packets.getHeader();
        if (packet.isLastPacketInBlock()) {
          block.setNumBytes(packet.getOffsetInBlock() + packet.getDataLen());
          pipeline.forEach(node -> node.receive(block, null));
        }
        new PipelineAck(packet.getSeqno(), successes).write(open.socket().getOutputStream());
      } while (!packet.isLastPacketInBlock());
    } catch (IOException e) {
      e.printStackTrace();
    }
  }
}
