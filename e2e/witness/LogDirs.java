import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartitionReplica;

/** Replicas on disk, and moves between the log directories of one broker. */
record LogDirs(Kafka kafka, Records records, Configs configs) {
    static final String THROTTLE = "replica.alter.log.dirs.io.max.bytes.per.second";

    private static final long STALLING_BYTES = 30_000_000;
    private static final int PADDING_RECORD_BYTES = 10_000;

    record Move(String topic, int partition, int broker, String dir) {}

    record Stall(String topic, int partition, int broker) {}

    record Replica(int partition, int broker, String dir, long size, boolean future) {}

    List<Replica> replicas(String topic) throws Exception {
        var replicas = new ArrayList<Replica>();
        var brokers = kafka.admin.describeLogDirs(Kafka.ids(kafka.brokers())).allDescriptions().get();
        brokers.forEach((broker, dirs) -> dirs.forEach((dir, description) ->
                description.replicaInfos().forEach((partition, info) -> {
                    if (partition.topic().equals(topic)) {
                        replicas.add(new Replica(
                                partition.partition(), broker, dir, info.size(), info.isFuture()));
                    }
                })));
        replicas.sort(Comparator.comparing(Replica::partition)
                .thenComparing(Replica::broker)
                .thenComparing(Replica::future));
        return replicas;
    }

    void move(Move move) throws Exception {
        var replica = new TopicPartitionReplica(move.topic(), move.partition(), move.broker());
        kafka.admin.alterReplicaLogDirs(Map.of(replica, move.dir())).all().get();
    }

    /** Starts a move to the broker's other directory that stays in flight. */
    void stall(Stall request) throws Exception {
        int broker = request.broker();
        pad(request.topic(), request.partition(), broker, STALLING_BYTES);
        configs.apply(Map.of(Configs.broker(broker), Map.of(THROTTLE, "1")));
        String current = replica(request.topic(), request.partition(), broker).dir();
        var dirs = kafka.admin.describeLogDirs(List.of(broker)).allDescriptions().get().get(broker);
        String other = dirs.keySet().stream().filter(dir -> !dir.equals(current)).findAny().get();
        move(new Move(request.topic(), request.partition(), broker, other));
    }

    /** Produces to the partition until its replica on this broker holds at least so many bytes. */
    void pad(String topic, int partition, int broker, long bytes) throws Exception {
        long missing = bytes - replica(topic, partition, broker).size();
        if (missing > 0) {
            int count = (int) (missing / PADDING_RECORD_BYTES) + 1;
            records.produce(
                    new Records.Batch(topic, null, List.of(partition), count, PADDING_RECORD_BYTES));
        }
    }

    private Replica replica(String topic, int partition, int broker) throws Exception {
        return replicas(topic).stream()
                .filter(replica -> replica.partition() == partition && replica.broker() == broker)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "broker " + broker + " has no replica of " + topic + "-" + partition));
    }
}
