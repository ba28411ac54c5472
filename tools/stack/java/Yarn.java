import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/**
 * Runs YARN as yarn-site.xml says. Argument: a port that, once it is ready, lists the applications;
 * the REST API does not work with both managers in one JVM.
 */
public final class Yarn {
  public static void main(String[] args) {
    try {
      var cluster = new MiniYARNCluster("yarn", 1, 1, 1);
      cluster.init(new YarnConfiguration());
      cluster.start();
      if (!cluster.waitForNodeManagersToConnect(60_000)) {
        throw new IllegalStateException("the NodeManager did not register");
      }
      var ready = new ServerSocket(Integer.parseInt(args[0]), 0, InetAddress.getLoopbackAddress());
      while (true) {
        try (var client = ready.accept();
            var lines = new PrintStream(client.getOutputStream())) {
          var applications = cluster.getResourceManager().getRMContext().getRMApps();
          applications.forEach((id, each) -> lines.println(id + " " + each.getState()));
        }
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }
}
