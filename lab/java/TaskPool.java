package lab;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;

/** Hands each container's task to an idle JVM that has run others. A JVM runs one at a time, and dies with it. */
final class TaskPool {
  private static final ExecutorService THREADS = Executors.newCachedThreadPool();
  private static final Queue<Process> IDLE = new ConcurrentLinkedQueue<>();

  private TaskPool() {}

  static void start(Args args) throws IOException {
    ServerSocket port = new ServerSocket((int) args.number("port"), 50, InetAddress.getLoopbackAddress());
    THREADS.submit(() -> {
      while (true) {
        Socket container = port.accept();
        THREADS.submit(() -> serve(container, args.number("start_ms")));
      }
    });
  }

  private static BufferedReader lines(InputStream in) {
    return new BufferedReader(new InputStreamReader(in, StandardCharsets.UTF_8));
  }

  /** The container sends its JVM's options file and a call for {@link ReusedJvm}, and waits for the reply. */
  private static Void serve(Socket socket, long startMs) throws IOException, InterruptedException {
    try (Socket container = socket) {
      BufferedReader request = lines(container.getInputStream());
      String options = request.readLine();
      String call = request.readLine();
      Process idle = IDLE.poll();
      Process jvm = idle == null ? spawn(options) : idle;
      AtomicBoolean isOver = new AtomicBoolean();
      THREADS.submit(() -> {
        try {
          return request.read();
        } finally {
          if (!isOver.getAndSet(true)) {
            jvm.destroyForcibly();
          }
        }
      });
      Thread.sleep(idle == null ? 0 : startMs);
      jvm.getOutputStream().write((call + "\n").getBytes(StandardCharsets.UTF_8));
      jvm.getOutputStream().flush();
      String reply = lines(jvm.getInputStream()).readLine();
      if (reply != null && !isOver.getAndSet(true)) {
        IDLE.add(jvm);
        container.getOutputStream().write((reply + "\n").getBytes(StandardCharsets.UTF_8));
      }
    }
    return null;
  }

  private static Process spawn(String options) throws IOException {
    File folder = Files.createTempDirectory("task-jvm").toFile();
    return new ProcessBuilder(System.getProperty("java.home") + "/bin/java", options, "-Xmx256m",
        "--add-opens=java.base/java.util=ALL-UNNAMED", "-Djava.io.tmpdir=" + folder, "lab.Host")
        .directory(folder).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }
}
