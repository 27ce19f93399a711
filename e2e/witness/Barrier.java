import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.apache.kafka.common.quota.ClientQuotaFilterComponent;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.DescribeClientQuotasRequest;
import org.apache.kafka.common.requests.DescribeClientQuotasResponse;
import org.apache.kafka.common.requests.MetadataRequest;
import org.apache.kafka.common.requests.MetadataResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.utils.Utils;

/**
 * Waits for brokers to catch up with the controller.
 *
 * <p>Brokers apply the metadata log in order, so one that shows a later change has applied every
 * earlier one. The later change is a counter, kept in the quota of a client that does not exist.
 *
 * <p>With ZooKeeper there is no such log, so the wait is for the brokers to agree. A broker's own
 * settings may still show a moment later.
 */
final class Barrier {
    private static final String CLIENT = "witness-barrier";

    private final Admin admin;
    /** A cluster that was kept still has the count of an earlier witness. */
    private long counter = System.currentTimeMillis();

    Barrier(Admin admin) {
        this.admin = admin;
    }

    void pass(List<Node> brokers) throws Exception {
        if (Boolean.getBoolean("witness.zookeeper")) {
            // The controller answers this after all that it was asked before.
            admin.listPartitionReassignments().reassignments().get();
            Kafka.await("the brokers to agree", () -> agree(brokers));
            return;
        }
        // A broker shows a batch of changes before it acts on them, but finishes before the next.
        for (int round = 0; round < 2; round++) {
            long mark = advance();
            for (Node broker : brokers) {
                Kafka.await("broker " + broker.id() + " to catch up", () -> shows(broker, mark));
            }
        }
    }

    private synchronized long advance() throws Exception {
        var entity = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, CLIENT));
        var change = new ClientQuotaAlteration.Op("producer_byte_rate", (double) ++counter);
        admin.alterClientQuotas(List.of(new ClientQuotaAlteration(entity, List.of(change))))
                .all()
                .get();
        return counter;
    }

    private static boolean shows(Node broker, long mark) {
        var client = ClientQuotaFilterComponent.ofEntity(ClientQuotaEntity.CLIENT_ID, CLIENT);
        var request = new DescribeClientQuotasRequest.Builder(
                ClientQuotaFilter.containsOnly(List.of(client))).build((short) 1);
        try {
            return ((DescribeClientQuotasResponse) ask(broker, request)).data().entries().stream()
                    .flatMap(entry -> entry.values().stream())
                    .anyMatch(quota -> quota.value() >= mark);
        } catch (IOException e) {
            // A killed broker stays listed until its session ends, and shows nothing to anyone.
            return e instanceof ConnectException;
        }
    }

    /** Whether all brokers that answer show the same topics and partitions. */
    private static boolean agree(List<Node> brokers) {
        var pictures = new HashSet<Set<String>>();
        for (Node broker : brokers) {
            try {
                var request = MetadataRequest.Builder.allTopics().build((short) 10);
                var picture = new HashSet<String>();
                for (var topic : ((MetadataResponse) ask(broker, request)).data().topics()) {
                    topic.partitions().forEach(it -> picture.add(topic.name() + topic.topicId() + it));
                }
                pictures.add(picture);
            } catch (IOException e) {
                if (!(e instanceof ConnectException)) {
                    return false;
                }
            }
        }
        return pictures.size() <= 1;
    }

    /** Over a plain socket, since the admin client cannot be told which broker to ask. */
    private static AbstractResponse ask(Node broker, AbstractRequest request) throws IOException {
        var header = new RequestHeader(request.apiKey(), request.version(), "witness", 0);
        byte[] bytes = Utils.toArray(request.serializeWithHeader(header));
        try (var socket = new Socket(broker.host(), broker.port())) {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(30_000);
            var out = new DataOutputStream(socket.getOutputStream());
            out.writeInt(bytes.length);
            out.write(bytes);
            var in = new DataInputStream(socket.getInputStream());
            return AbstractResponse.parseResponse(ByteBuffer.wrap(in.readNBytes(in.readInt())), header);
        }
    }
}
