import java.io.File;
import java.net.InetSocketAddress;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** Runs ZooKeeper and a broker in one JVM. Arguments: ZooKeeper's port, server.properties. */
public final class Kafka2 {
  public static void main(String[] args) throws Exception {
    File data = new File("zookeeper");
    var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0]));
    ServerCnxnFactory.createFactory(address, 0).startup(new ZooKeeperServer(data, data, 2000));

    // A killed broker's registration would keep the new one out until its session expired.
    try (ZooKeeper client = new ZooKeeper("127.0.0.1:" + args[0], 30_000, event -> {})) {
      for (String node : new String[] {"/brokers/ids/1", "/controller"}) {
        if (client.exists(node, false) != null) {
          client.delete(node, -1);
        }
      }
    }
    kafka.Kafka.main(new String[] {args[1]});
  }
}
