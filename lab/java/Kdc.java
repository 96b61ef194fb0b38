package lab;

import java.io.File;
import java.util.Properties;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.kerby.kerberos.kerb.client.KrbClient;
import org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;

/** A real Kerberos KDC. */
final class Kdc {
  private static MiniKdc kdc;

  private Kdc() {}

  static void start(Args args) throws Exception {
    Properties conf = MiniKdc.createConf();
    conf.setProperty(MiniKdc.KDC_BIND_ADDRESS, "127.0.0.1");
    conf.setProperty(MiniKdc.KDC_PORT, args.text("port"));
    conf.setProperty(MiniKdc.MIN_TICKET_LIFETIME, "1");
    conf.setProperty(MiniKdc.MAX_TICKET_LIFETIME, args.text("ticket_seconds"));
    String ours = System.getProperty(MiniKdc.JAVA_SECURITY_KRB5_CONF);
    kdc = new MiniKdc(conf, new File(args.text("folder")));
    kdc.start();
    // MiniKdc points the JVM at a krb5.conf of its own, which leaves DNS look-ups on.
    System.setProperty(MiniKdc.JAVA_SECURITY_KRB5_CONF, ours);
  }

  static void addPrincipals(Args args) throws Exception {
    kdc.createPrincipal(new File(args.text("keytab")), args.texts("principals"));
  }

  static void kinit(Args args) throws Exception {
    KrbClient client = ((SimpleKdcServer) Reflect.field(kdc, "simpleKdc").get(kdc)).getKrbClient();
    client.storeTicket(client.requestTgt(args.text("principal"), new File(args.text("keytab"))),
        new File(args.text("cache")));
  }
}
