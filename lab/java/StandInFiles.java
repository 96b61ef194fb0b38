package lab;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.apache.hadoop.crypto.CryptoProtocolVersion;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.BlockType;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockInfo;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockInfoContiguous;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockManager;
import org.apache.hadoop.hdfs.server.namenode.FSNamesystem;
import org.apache.hadoop.hdfs.server.namenode.INodeFile;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.util.RwLockMode;
import org.apache.hadoop.io.EnumSetWritable;

/** Files for stand-ins to hold. Their blocks go straight into the NameNode's memory, past its edit log. */
final class StandInFiles {
  private static final String CLIENT = "lab";

  private StandInFiles() {}

  /** Leaves the NameNode in safe mode, or it would start to repair blocks whose holders have yet to report. */
  static List<Block> create(NameNode nameNode, int count, Args args) throws Exception {
    short replication = (short) args.number("replication");
    long blockSize = args.number("block_size");
    int blocksEach = (int) args.number("blocks_each");
    List<INodeFile> files = new ArrayList<>();
    for (String path : args.text("paths").split("\n")) {
      files.add(emptyFile(nameNode, path, replication, blockSize));
    }
    FSNamesystem names = nameNode.getNamesystem();
    BlockManager manager = names.getBlockManager();
    Method append = INodeFile.class.getDeclaredMethod("addBlock", BlockInfo.class);
    append.setAccessible(true);
    List<Block> blocks = new ArrayList<>();
    StandIns.setSafeMode(true);
    names.writeLock(RwLockMode.GLOBAL);
    try {
      for (int i = 0; i < count; i++) {
        Block block = new Block(manager.nextBlockId(BlockType.CONTIGUOUS), blockSize,
            manager.nextGenerationStamp(false));
        INodeFile file = files.get(i / blocksEach);
        append.invoke(file, manager.addBlockCollection(new BlockInfoContiguous(block, replication), file));
        blocks.add(block);
      }
    } finally {
      names.writeUnlock(RwLockMode.GLOBAL, "createStandInBlocks");
    }
    return blocks;
  }

  private static INodeFile emptyFile(NameNode nameNode, String path, short replication, long blockSize)
      throws IOException {
    long id = nameNode.getRpcServer().create(path, FsPermission.getFileDefault(), CLIENT,
        new EnumSetWritable<>(EnumSet.of(CreateFlag.CREATE)), true, replication, blockSize,
        CryptoProtocolVersion.supported(), null, null).getFileId();
    nameNode.getRpcServer().complete(path, CLIENT, null, id);
    return nameNode.getNamesystem().getFSDirectory().getInode(id).asFile();
  }
}
