package lab;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import org.apache.hadoop.yarn.util.ResourceCalculatorProcessTree;

/** A task's CPU time. Hadoop's own class reads all of /proc every three seconds, which costs more than a map. */
public final class OwnProcess extends ResourceCalculatorProcessTree {
  public OwnProcess(String pid) {
    super(pid);
  }

  @Override
  public long getCumulativeCpuTime() {
    return ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getProcessCpuTime() / 1_000_000;
  }

  @Override
  public void updateProcessTree() {}

  @Override
  public String getProcessTreeDump() {
    return "";
  }

  @Override
  public boolean checkPidPgrpidForMatch() {
    return true;
  }
}
