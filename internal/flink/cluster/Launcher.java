import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.operations.CreateTableASOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.SinkModifyOperation;
import org.apache.flink.table.operations.StatementSetOperation;

/**
 * Hands statements to Flink. A request is a line with a verb and its arguments, and an answer is a line with
 * "ok" or "refused" and a text. Arguments and texts are in base64.
 *
 * <p>Janino compiles this, since Flink has that and a JRE has no javac. So it has no lambdas, and casts where generics would do.
 */
public final class Launcher {
  private static final String MODE = "execution.runtime-mode";

  private final Configuration installed;
  private Configuration pinned = new Configuration();
  private Configuration settings = new Configuration();
  private final List declarations = new ArrayList();
  private TableEnvironmentImpl environment;
  private String mode;

  private Launcher(Configuration installed) {
    this.installed = installed;
  }

  /** The argument is the folder that holds config.yaml, or empty. */
  public static void main(String[] args) {
    PrintStream answers = System.out;
    System.setOut(System.err);
    // Flink's threads would keep the JVM alive after main has ended.
    try {
      Configuration installed = args[0].isEmpty() ? new Configuration() : GlobalConfiguration.loadConfiguration(args[0]);
      FileSystem.initialize(installed, PluginUtils.createPluginManagerFromRootFolder(installed));
      Launcher launcher = new Launcher(installed);
      BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
      for (String line = requests.readLine(); line != null; line = requests.readLine()) {
        answers.println(launcher.answer(line.split(" ", -1)));
        answers.flush();
      }
      System.exit(0);
    } catch (Throwable e) {
      System.err.println(cause(e));
      System.exit(1);
    }
  }

  private String answer(String[] request) {
    for (int i = 1; i < request.length; i++) {
      request[i] = new String(Base64.getDecoder().decode(request[i]), StandardCharsets.UTF_8);
    }
    try {
      return "ok " + encode(carryOut(request));
    } catch (Throwable e) {
      return "refused " + encode(cause(e));
    }
  }

  private static String encode(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
  }

  /** Describes the innermost exception, or the one that says where in the statement the fault is. */
  private static String cause(Throwable e) {
    while (e.getCause() != null && e.getCause().getMessage() != null) {
      if (e.getClass().getSimpleName().equals("CalciteContextException")) {
        return e.getMessage();
      }
      e = e.getCause();
    }
    return e.getClass().getSimpleName() + ": " + e.getMessage();
  }

  private String carryOut(String[] request) {
    String verb = request[0];
    if (verb.equals("begin")) {
      pinned = new Configuration();
      settings = new Configuration();
      declarations.clear();
      environment = null;
    } else if (verb.equals("pin")) {
      pinned.setString(request[1], request[2]);
    } else if (verb.equals("set")) {
      settings.setString(request[1], request[2]);
    } else if (verb.equals("reset")) {
      if (request[1].isEmpty()) {
        settings = new Configuration();
      }
      settings.removeKey(request[1]);
      environment = null; // it remembers the settings of its earlier jobs
    } else if (verb.equals("plan")) {
      prepare();
      plan(request[1]);
    } else if (verb.equals("submit")) {
      prepare();
      return submit(request[1]);
    } else {
      throw new IllegalArgumentException("unknown request " + verb);
    }
    return "";
  }

  /** Brings the environment up to date with the settings. Its mode cannot change, so another mode needs a new one. */
  private void prepare() {
    String wanted = settings.getString(MODE, installed.getString(MODE, "streaming"));
    boolean fresh = environment == null || !wanted.equalsIgnoreCase(mode);
    if (fresh) {
      mode = wanted;
      Configuration initial = new Configuration(installed);
      initial.addAll(pinned);
      initial.setString(MODE, mode);
      environment = TableEnvironmentImpl.create(EnvironmentSettings.newInstance().withConfiguration(initial).build());
    }
    Configuration current = environment.getConfig().getConfiguration();
    current.addAll(settings);
    current.addAll(pinned);
    if (fresh) {
      for (Object statement : declarations) {
        declare(parse((String) statement));
      }
    }
  }

  private Operation parse(String statement) {
    return (Operation) environment.getParser().parse(statement).get(0);
  }

  private void declare(Operation operation) {
    if (operation instanceof CreateTableASOperation) {
      operation = ((CreateTableASOperation) operation).getCreateTableOperation();
    }
    environment.executeInternal(operation);
  }

  /** Changes the catalog as a statement would, and plans its job, if it has one, without starting it. */
  private void plan(String statement) {
    Operation operation = parse(statement);
    List writes = new ArrayList();
    if (operation instanceof StatementSetOperation) {
      writes.addAll(((StatementSetOperation) operation).getOperations());
    } else if (operation instanceof SinkModifyOperation) {
      writes.add(operation);
    } else {
      declare(operation);
      declarations.add(statement);
    }
    if (operation instanceof CreateTableASOperation) {
      writes.add(((CreateTableASOperation) operation).toSinkModifyOperation(environment.getCatalogManager()));
    }
    if (writes.isEmpty()) {
      return;
    }
    if (mode.trim().equalsIgnoreCase("batch")) {
      // This stops short of making the operators, since a file sink in batch mode then makes its folders.
      environment.compilePlan(writes);
    } else {
      environment.explainInternal(writes, new ExplainDetail[0]);
    }
  }

  /** Returns the id of the statement's job. */
  private String submit(String statement) {
    boolean declares = parse(statement) instanceof CreateTableASOperation;
    JobClient job = (JobClient) environment.executeSql(statement).getJobClient().get();
    if (declares) {
      declarations.add(statement);
    }
    return job.getJobID().toString();
  }
}
