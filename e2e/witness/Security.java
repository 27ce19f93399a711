import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.StringReader;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialAlteration;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.utils.Utils;

/** ACLs, SCRAM users, key stores as Java writes them, and a trial of a client's settings. */
final class Security {
    private final Kafka kafka;

    record Acl(String operation, String resource, String name, boolean deny) {}

    record Acls(String user, List<Acl> acls) {}

    record Users(Map<String, String> passwords) {}

    /** With a key, in PKCS8, a key store for the PEM file's chain. Without one, a trust store. */
    record Store(String path, String type, String password, String certificates, byte[] key) {}

    record Settings(String properties) {}

    Security(Kafka kafka) {
        this.kafka = kafka;
    }

    void setAcls(Acls wanted) throws Exception {
        String principal = "User:" + wanted.user();
        var own = new AccessControlEntryFilter(
                principal, null, AclOperation.ANY, AclPermissionType.ANY);
        var filter = new AclBindingFilter(ResourcePatternFilter.ANY, own);
        kafka.admin.deleteAcls(List.of(filter)).all().get();
        var bindings = wanted.acls().stream().map(acl -> binding(principal, acl)).toList();
        if (!bindings.isEmpty()) {
            kafka.admin.createAcls(bindings).all().get();
        }
        kafka.settle();
    }

    void setScram(Users users) throws Exception {
        // Kafka takes one change for a user in a request.
        for (var mechanism : List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
            var info = new ScramCredentialInfo(mechanism, 4096);
            var changes = users.passwords().entrySet().stream()
                    .<UserScramCredentialAlteration>map(user ->
                            new UserScramCredentialUpsertion(user.getKey(), info, user.getValue()));
            kafka.admin.alterUserScramCredentials(changes.toList()).all().get();
        }
        kafka.settle();
    }

    static void writeStore(Store wanted) throws Exception {
        var store = KeyStore.getInstance(wanted.type());
        store.load(null, null);
        char[] password = wanted.password().toCharArray();
        try (var in = new FileInputStream(wanted.certificates());
                var out = new FileOutputStream(wanted.path())) {
            var chain = CertificateFactory.getInstance("X.509").generateCertificates(in)
                    .toArray(Certificate[]::new);
            if (wanted.key() == null) {
                store.setCertificateEntry("authority", chain[0]);
            } else {
                var spec = new PKCS8EncodedKeySpec(wanted.key());
                var key = KeyFactory.getInstance("RSA").generatePrivate(spec);
                store.setKeyEntry("client", key, password, chain);
            }
            store.store(out, password);
        }
    }

    static String clusterId(Settings settings) throws Exception {
        var properties = new Properties();
        properties.load(new StringReader(settings.properties()));
        properties.putIfAbsent("request.timeout.ms", "20000");
        properties.putIfAbsent("default.api.timeout.ms", "20000");
        String tokens = properties.getProperty("sasl.oauthbearer.token.endpoint.url");
        if (tokens != null) {
            System.setProperty("org.apache.kafka.sasl.oauthbearer.allowed.urls", tokens);
        }
        try (var admin = Admin.create(properties)) {
            return admin.describeCluster().clusterId().get();
        } catch (KafkaException e) {
            throw new KafkaException(Utils.stackTrace(e));
        }
    }

    private static AclBinding binding(String principal, Acl acl) {
        var type = ResourceType.fromString(acl.resource());
        var permission = acl.deny() ? AclPermissionType.DENY : AclPermissionType.ALLOW;
        var operation = AclOperation.fromString(acl.operation().replace("Configs", "_Configs"));
        return new AclBinding(
                new ResourcePattern(type, acl.name(), PatternType.LITERAL),
                new AccessControlEntry(principal, "*", operation, permission));
    }
}
