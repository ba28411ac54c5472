import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.SafeModeAction;
import org.apache.hadoop.hdfs.server.namenode.NameNode;

/**
 * Runs one DataNode and one NameNode or an HA pair, with their data in ./data.
 *
 * <p>Arguments: the control port, the name service, then RPC_PORT:HTTP_PORT for each NameNode. The
 * control port takes POST /stop/N, /start/N, /failover and /safe-mode/true or false, and answers
 * when that is done.
 */
public final class Hdfs {
  private final MiniDFSCluster cluster;

  private Hdfs(MiniDFSNNTopology topology) throws Exception {
    File data = new File("data").getAbsoluteFile();
    File formatted = new File(data, "formatted");
    var conf = new HdfsConfiguration();
    if (topology.isHA()) {
      conf.set("dfs.namenode.shared.edits.dir", new File(data, "shared-edits").toURI().toString());
    }
    cluster =
        new MiniDFSCluster.Builder(conf, data)
            .manageNameDfsSharedDirs(false) // or it would delete them at every start
            .nnTopology(topology)
            .storagesPerDatanode(1)
            .format(!formatted.exists())
            .waitSafeMode(false)
            .build();
    start(0);
    if (!formatted.exists()) {
      cluster.getNameNodeRpc(0).setPermission("/", new FsPermission((short) 0777));
      formatted.createNewFile();
    }
  }

  public static void main(String[] args) {
    try {
      Hdfs hdfs = new Hdfs(topology(args));
      var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0]));
      HttpServer control = HttpServer.create(address, 0);
      control.createContext("/", hdfs::answer);
      control.start();
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1); // Hadoop's threads would keep a half-started JVM alive.
    }
  }

  private static MiniDFSNNTopology topology(String[] args) {
    boolean pair = args.length > 3;
    var service = new MiniDFSNNTopology.NSConf(pair ? args[1] : null);
    for (int i = 0; i < args.length - 2; i++) {
      String[] ports = args[i + 2].split(":");
      service.addNN(
          new MiniDFSNNTopology.NNConf(pair ? "nn" + i : null)
              .setIpcPort(Integer.parseInt(ports[0]))
              .setHttpPort(Integer.parseInt(ports[1])));
    }
    return new MiniDFSNNTopology().addNameservice(service);
  }

  private void answer(HttpExchange exchange) throws IOException {
    String[] words = exchange.getRequestURI().getPath().substring(1).split("/");
    try {
      switch (words[0]) {
        case "stop" -> cluster.shutdownNameNode(Integer.parseInt(words[1]));
        case "start" -> start(Integer.parseInt(words[1]));
        case "failover" -> failover();
        case "safe-mode" -> setSafeMode(Boolean.parseBoolean(words[1]));
        default -> throw new IllegalArgumentException("unknown request " + words[0]);
      }
      exchange.sendResponseHeaders(204, -1);
    } catch (Exception failure) {
      failure.printStackTrace();
      byte[] text = failure.toString().getBytes(StandardCharsets.UTF_8);
      exchange.sendResponseHeaders(500, text.length);
      exchange.getResponseBody().write(text);
    }
    exchange.close();
  }

  private void start(int index) throws Exception {
    if (cluster.getNameNode(index) == null) {
      cluster.restartNameNode(index, false);
    }
    // First, since after a crash only an active NameNode reads the edits that end its safe mode.
    ensureActive();
    NameNode node = cluster.getNameNode(index);
    while (node.isInSafeMode() || node.getNamesystem().getNumLiveDataNodes() == 0) {
      Thread.sleep(50);
    }
  }

  private void failover() throws IOException {
    int standby = find(false);
    if (standby < 0) {
      throw new IllegalStateException("no standby NameNode is running");
    }
    int active = find(true);
    if (active >= 0) {
      cluster.transitionToStandby(active);
    }
    cluster.transitionToActive(standby);
  }

  private void setSafeMode(boolean on) throws IOException {
    var action = on ? SafeModeAction.SAFEMODE_ENTER : SafeModeAction.SAFEMODE_LEAVE;
    cluster.getNameNodeRpc(find(true)).setSafeMode(action, false);
  }

  private void ensureActive() throws IOException {
    if (find(true) < 0) {
      failover();
    }
  }

  /** The index of a running NameNode that is active, or one that is not; -1 if there is none. */
  private int find(boolean active) {
    for (int i = 0; i < cluster.getNumNameNodes(); i++) {
      NameNode node = cluster.getNameNode(i);
      if (node != null && node.isActiveState() == active) {
        return i;
      }
    }
    return -1;
  }
}
