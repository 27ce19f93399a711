import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/** Reassignments between brokers. */
record Moves(Kafka kafka, LogDirs logDirs, Configs configs) {
    /** The controller takes at most 10,000 in one request. */
    private static final int CHUNK = 5_000;

    /** A throttled follower's first fetch, of 1 MiB, can slip through. */
    private static final long STALLING_BYTES = 3_200_000;

    record Start(List<Move> moves) {}

    /** Null replicas cancel. */
    record Move(String topic, int partition, List<Integer> replicas) {}

    record InFlight(
            String topic,
            int partition,
            List<Integer> replicas,
            List<Integer> adding,
            List<Integer> removing) {}

    void start(Start request) throws Exception {
        var moves = request.moves();
        for (int from = 0; from < moves.size(); from += CHUNK) {
            var chunk = new HashMap<TopicPartition, Optional<NewPartitionReassignment>>();
            for (var move : moves.subList(from, Math.min(from + CHUNK, moves.size()))) {
                chunk.put(
                        new TopicPartition(move.topic(), move.partition()),
                        Optional.ofNullable(move.replicas()).map(NewPartitionReassignment::new));
            }
            kafka.admin.alterPartitionReassignments(chunk).all().get();
        }
        kafka.settle();
    }

    /**
     * Starts moves that stay in flight with every broker up. At one byte a second, the leader's
     * empty replies to its other followers are enough to keep it over its quota.
     */
    void stall(Start request) throws Exception {
        var throttles = new HashMap<ConfigResource, Map<String, String>>();
        for (var move : request.moves()) {
            int leader = kafka.describe(move.topic()).partitions().get(move.partition()).leader().id();
            logDirs.pad(move.topic(), move.partition(), leader, STALLING_BYTES);
            throttles.put(
                    Configs.topic(move.topic()), Map.of("leader.replication.throttled.replicas", "*"));
            throttles.put(Configs.broker(leader), Map.of("leader.replication.throttled.rate", "1"));
        }
        configs.apply(throttles);
        // No request shows whether the quota has been exceeded yet.
        Thread.sleep(2_000);
        start(request);
    }

    List<InFlight> list() throws Exception {
        return kafka.admin.listPartitionReassignments().reassignments().get().entrySet().stream()
                .map(entry -> new InFlight(
                        entry.getKey().topic(),
                        entry.getKey().partition(),
                        entry.getValue().replicas(),
                        entry.getValue().addingReplicas(),
                        entry.getValue().removingReplicas()))
                .sorted(Comparator.comparing(InFlight::topic).thenComparing(InFlight::partition))
                .toList();
    }

    /** Cancels every reassignment, and removes the throttles of all topics and live brokers. */
    void clear() throws Exception {
        start(new Start(
                list().stream().map(move -> new Move(move.topic(), move.partition(), null)).toList()));
        var changes = new HashMap<ConfigResource, Map<String, String>>();
        for (String topic : kafka.topicNames()) {
            changes.put(Configs.topic(topic), without(
                    "leader.replication.throttled.replicas",
                    "follower.replication.throttled.replicas"));
        }
        for (var broker : kafka.brokers()) {
            changes.put(Configs.broker(broker.id()), without(
                    "leader.replication.throttled.rate",
                    "follower.replication.throttled.rate",
                    LogDirs.THROTTLE));
        }
        configs.apply(changes);
    }

    private static Map<String, String> without(String... keys) {
        var deletions = new HashMap<String, String>();
        for (String key : keys) {
            deletions.put(key, null);
        }
        return deletions;
    }
}
