import com.sun.management.OperatingSystemMXBean;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Prints Flink's version, then runs the script at each path that standard input gives, and prints the
 * wall and CPU seconds of its INSERT. Each answer is a line of JSON. A statement ends a line with its semicolon.
 */
public final class Runner {
  private static final Pattern SET = Pattern.compile("SET '([^']*)' = '([^']*)'");

  public static void main(String[] args) {
    // Flink's threads would keep the JVM alive after main has ended.
    try {
      System.out.println("\"" + EnvironmentInformation.getVersion() + "\"");
      BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String path; (path = in.readLine()) != null; ) run(Files.readString(Path.of(path)));
      System.exit(0);
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  private static void run(String script) throws Exception {
    System.gc(); // A job must not pay for an earlier one's garbage.
    TableEnvironment env = environment();
    for (String statement : script.split(";\\R")) {
      Matcher set = SET.matcher(statement);
      if (set.matches()) {
        env.getConfig().set(set.group(1), set.group(2));
      } else if (statement.startsWith("INSERT")) {
        time(env.executeSql(statement).getJobClient().orElseThrow());
      } else {
        env.executeSql(statement);
      }
    }
  }

  private static TableEnvironment environment() {
    Configuration c = new Configuration();
    for (String key : List.of("rest.bind-address", "rest.address", "jobmanager.bind-host",
        "jobmanager.rpc.address", "taskmanager.bind-host", "taskmanager.host")) c.setString(key, "127.0.0.1");
    c.setString("rest.bind-port", "0");
    c.setString("table.local-time-zone", "UTC");
    c.setString("restart-strategy.type", "none");
    c.setString("pipeline.object-reuse", "true");
    c.setString("pipeline.auto-watermark-interval", "200 ms");
    return TableEnvironment.create(EnvironmentSettings.newInstance().inStreamingMode().withConfiguration(c).build());
  }

  /** The job has been planned, and its cluster started, before the clock starts. */
  private static void time(JobClient job) throws Exception {
    var os = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    long cpu = os.getProcessCpuTime();
    long wall = System.nanoTime();
    job.getJobExecutionResult().get();
    double seconds = (System.nanoTime() - wall) / 1e9;
    System.out.println("{\"seconds\": " + seconds + ", \"cpu\": " + (os.getProcessCpuTime() - cpu) / 1e9 + "}");
  }
}
