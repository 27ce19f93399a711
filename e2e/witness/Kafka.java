import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/** The connection to the cluster, and the look-ups and waits that every job needs. */
final class Kafka {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final String bootstrap;
    final Admin admin;
    private final Barrier barrier;

    record Brokers(Set<Integer> ids) {}

    Kafka(String bootstrap) {
        this.bootstrap = bootstrap;
        admin = Admin.create(clientSettings("witness"));
        barrier = new Barrier(admin);
    }

    Map<String, Object> clientSettings(String clientId) {
        return new HashMap<>(Map.of(
                "bootstrap.servers", bootstrap,
                "client.id", clientId,
                "enable.metrics.push", false,
                "retry.backoff.ms", 20,
                "retry.backoff.max.ms", 200,
                "reconnect.backoff.max.ms", 200));
    }

    /** Returns once every live broker has acted on all that the controller has accepted. */
    void settle() throws Exception {
        barrier.pass(brokers());
    }

    void awaitBrokers(Brokers expected) throws Exception {
        await("brokers " + expected.ids(), () -> Set.copyOf(ids(brokers())).equals(expected.ids()));
        settle();
    }

    List<Node> brokers() throws Exception {
        return new ArrayList<>(admin.describeCluster().nodes().get());
    }

    SortedSet<String> topicNames() throws Exception {
        return new TreeSet<>(
                admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get());
    }

    TopicDescription describe(String topic) throws Exception {
        return admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic);
    }

    List<TopicPartition> partitions(String topic) throws Exception {
        return describe(topic).partitions().stream()
                .map(info -> new TopicPartition(topic, info.partition()))
                .toList();
    }

    static List<Integer> ids(List<Node> nodes) {
        return nodes.stream().map(Node::id).toList();
    }

    static void await(String what, Callable<Boolean> isTrue) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!isTrue.call()) {
            if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException("waited in vain for " + what);
            }
            Thread.sleep(10);
        }
    }
}
