import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.conf.HiveConf.ConfVars;
import org.apache.hadoop.hive.metastore.HiveMetaStore.HMSHandler;
import org.apache.hadoop.hive.metastore.MetaStoreUtils;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.shims.ShimLoader;
import org.apache.hadoop.hive.thrift.HadoopThriftAuthBridge;
import org.apache.hadoop.hive.thrift.TUGIContainingTransport;
import org.apache.thrift.TProcessor;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TTransportFactory;

/**
 * Serves a Hive 2 metastore on loopback, which its own main cannot. Arguments: the port, and
 * perhaps a second one that asks for Kerberos.
 */
public final class Metastore2 {
  public static void main(String[] args) throws Exception {
    HiveConf conf = new HiveConf(HMSHandler.class);
    HadoopThriftAuthBridge.Server sasl = args.length > 1 ? logIn(conf) : null;
    var handler = RetryingHMSHandler.getProxy(conf, new HMSHandler("stack", conf, false), false);
    if (sasl != null) {
      serve(
          args[1],
          sasl.wrapProcessor(new ThriftHiveMetastore.Processor<>(handler)),
          sasl.createTransportFactory(MetaStoreUtils.getMetaStoreSaslProperties(conf)));
    }
    serve(args[0], new TUGIBasedProcessor<>(handler), new TUGIContainingTransport.Factory());
  }

  private static HadoopThriftAuthBridge.Server logIn(HiveConf conf) throws Exception {
    return ShimLoader.getHadoopThriftAuthBridge()
        .createServer(
            conf.getVar(ConfVars.METASTORE_KERBEROS_KEYTAB_FILE),
            conf.getVar(ConfVars.METASTORE_KERBEROS_PRINCIPAL));
  }

  private static void serve(String port, TProcessor processor, TTransportFactory transports)
      throws Exception {
    var socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(port)));
    var server =
        new TThreadPoolServer(
            new TThreadPoolServer.Args(socket)
                .processor(processor)
                .transportFactory(transports)
                .protocolFactory(new TBinaryProtocol.Factory())
                // Each thread keeps a database session, so threads must be reused, not retired.
                .minWorkerThreads(32));
    new Thread(server::serve).start();
  }
}
