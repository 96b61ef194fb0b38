package lab;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DF;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.DataStorage;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.FsDatasetSpi;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.FsVolumeSpi;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.impl.FsDatasetFactory;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.impl.FsVolumeImpl;

/** Hadoop's real storage, with each volume's `df` answering for a disk of the chosen size. */
public final class SizedDisks extends FsDatasetSpi.Factory<FsDatasetSpi<?>> {
  private static final Pattern VOLUME = Pattern.compile("^(.*/volume(\\d+))");

  @Override
  public FsDatasetSpi<?> newInstance(DataNode node, DataStorage storage, Configuration conf) throws IOException {
    FsDatasetSpi.Factory<?> real = new FsDatasetFactory();
    FsDatasetSpi<?> dataset = real.newInstance(node, storage, conf);
    resize(dataset, conf);
    return dataset;
  }

  static void resize(FsDatasetSpi<?> dataset, Configuration conf) throws IOException {
    try (FsDatasetSpi.FsVolumeReferences volumes = dataset.getFsVolumeReferences()) {
      for (FsVolumeSpi volume : volumes) {
        Matcher name = VOLUME.matcher(volume.toString());
        if (!name.find()) {
          throw new IOException(volume + " is not one of the lab's volumes");
        }
        String key = "lab.volume." + name.group(2);
        DF disk = new Disk(new File(name.group(1)), (FsVolumeImpl) volume,
            conf.getLong(key + ".capacity", 0), conf.getLong(key + ".other-data", 0));
        Reflect.field(volume, "usage").set(volume, disk);
      }
    } catch (ReflectiveOperationException e) {
      throw new IOException(e);
    }
  }

  private static final class Disk extends DF {
    private final FsVolumeImpl volume;
    private final long capacity;
    private final long otherData;

    Disk(File folder, FsVolumeImpl volume, long capacity, long otherData) throws IOException {
      super(folder, Long.MAX_VALUE);
      this.volume = volume;
      this.capacity = capacity;
      this.otherData = otherData;
    }

    @Override
    public long getCapacity() {
      return capacity;
    }

    @Override
    public long getUsed() {
      try {
        return volume.getDfsUsed() + otherData;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public long getAvailable() {
      return Math.max(capacity - getUsed(), 0);
    }
  }
}
