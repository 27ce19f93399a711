import java.util.HashMap;
import java.util.List;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** Where a topic's logs start and end: one offset for each partition, in order. */
record Offsets(Kafka kafka) {
    List<Long> start(String topic) throws Exception {
        return list(topic, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
    }

    List<Long> localStart(String topic) throws Exception {
        return list(topic, OffsetSpec.earliestLocal(), IsolationLevel.READ_UNCOMMITTED);
    }

    List<Long> end(String topic) throws Exception {
        return list(topic, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
    }

    List<Long> stable(String topic) throws Exception {
        return list(topic, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
    }

    private List<Long> list(String topic, OffsetSpec spec, IsolationLevel level) throws Exception {
        var partitions = kafka.partitions(topic);
        var wanted = new HashMap<TopicPartition, OffsetSpec>();
        partitions.forEach(partition -> wanted.put(partition, spec));
        var found = kafka.admin.listOffsets(wanted, new ListOffsetsOptions(level)).all().get();
        return partitions.stream().map(partition -> found.get(partition).offset()).toList();
    }
}
