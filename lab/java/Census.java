package lab;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;

/** Lists files with their blocks. Listing, unlike opening, leaves access times alone. */
final class Census {
  private Census() {}

  static List<Map<String, Object>> list(Args args) throws Exception {
    List<Map<String, Object>> files = new ArrayList<>();
    walk(new Path(args.text("path")), args.flag("read"), files);
    return files;
  }

  static List<LocatedBlock> blocksOf(Path file) throws IOException {
    return blocks(page(file, HdfsFileStatus.EMPTY_NAME).getPartialListing()[0]);
  }

  static boolean isStriped(LocatedBlock block) {
    return block.getClass().getSimpleName().equals("LocatedStripedBlock");
  }

  private static DirectoryListing page(Path path, byte[] after) throws IOException {
    return Client.fs(path).getClient().listPaths(path.toUri().getPath(), after, true);
  }

  private static void walk(Path path, boolean read, List<Map<String, Object>> files) throws Exception {
    DirectoryListing page = page(path, HdfsFileStatus.EMPTY_NAME);
    while (page != null) {
      for (HdfsFileStatus status : page.getPartialListing()) {
        Path child = status.getFullPath(path);
        if (!status.isDir()) {
          files.add(describe(child, status, read));
        } else if (!child.toUri().getPath().equals("/system")) {
          walk(child, read, files);
        }
      }
      page = page.hasMore() ? page(path, page.getLastName()) : null;
    }
  }

  private static List<LocatedBlock> blocks(HdfsFileStatus status) throws IOException {
    for (java.lang.reflect.Method method : status.getClass().getMethods()) {
      // The getter's name differs between versions; its type does not.
      if (method.getReturnType() == LocatedBlocks.class) {
        try {
          return ((LocatedBlocks) method.invoke(status)).getLocatedBlocks();
        } catch (ReflectiveOperationException e) {
          throw new IOException(e);
        }
      }
    }
    return new ArrayList<>();
  }

  private static Map<String, Object> describe(Path path, HdfsFileStatus status, boolean read) throws Exception {
    Map<String, Object> file = new HashMap<>();
    file.put("path", path.toUri().getPath());
    file.put("length", status.getLen());
    file.put("replication", status.getReplication());
    file.put("accessed_ms", status.getAccessTime());
    List<Map<String, Object>> blocks = new ArrayList<>();
    for (LocatedBlock block : blocks(status)) {
      blocks.add(describe(block));
    }
    file.put("blocks", blocks);
    if (read) {
      try {
        file.put("checksum", Content.readChecksum(path));
      } catch (IOException e) {
        // No checksum is the finding: the judge reports the file as unreadable.
        e.printStackTrace();
      }
    }
    return file;
  }

  private static Map<String, Object> describe(LocatedBlock block) throws ReflectiveOperationException {
    byte[] indices = isStriped(block) ? (byte[]) Reflect.call(block, "getBlockIndices") : null;
    List<Map<String, Object>> replicas = new ArrayList<>();
    DatanodeInfo[] nodes = block.getLocations();
    for (int i = 0; i < nodes.length && !block.isCorrupt(); i++) {
      Map<String, Object> replica = new HashMap<>();
      replica.put("port", nodes[i].getXferPort());
      replica.put("rack", nodes[i].getNetworkLocation());
      replica.put("upgrade_domain", nodes[i].getUpgradeDomain());
      replica.put("in_service", nodes[i].getAdminState() == DatanodeInfo.AdminStates.NORMAL);
      replica.put("storage", block.getStorageTypes()[i].name());
      replica.put("index", indices == null ? null : (Object) indices[i]);
      replicas.add(replica);
    }
    Map<String, Object> described = new HashMap<>();
    described.put("pool", block.getBlock().getBlockPoolId());
    described.put("id", block.getBlock().getBlockId());
    described.put("generation", block.getBlock().getGenerationStamp());
    described.put("length", block.getBlockSize());
    described.put("replicas", replicas);
    return described;
  }
}
