import java.util.HashMap;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * The least that a verified change can cost, for the benchmark: one read, the write, and one read
 * back, on warm connections. Nothing is planned, checked or stored.
 */
record Bare(Kafka kafka, Offsets offsets) {
    void deleteRecords(Topics.Name name) throws Exception {
        var cuts = new HashMap<TopicPartition, RecordsToDelete>();
        for (long end : offsets.end(name.topic())) {
            cuts.put(new TopicPartition(name.topic(), cuts.size()), RecordsToDelete.beforeOffset(end));
        }
        kafka.admin.deleteRecords(cuts).all().get();
        offsets.start(name.topic());
    }

    /** Resets the group that has the topic's name to the earliest offsets. */
    void resetOffsets(Topics.Name name) throws Exception {
        var commits = new HashMap<TopicPartition, OffsetAndMetadata>();
        for (long start : offsets.start(name.topic())) {
            commits.put(new TopicPartition(name.topic(), commits.size()), new OffsetAndMetadata(start));
        }
        kafka.admin.alterConsumerGroupOffsets(name.topic(), commits).all().get();
        kafka.admin.listConsumerGroupOffsets(name.topic()).all().get();
    }

    void cancelAll(Topics.Name name) throws Exception {
        var cancels = new HashMap<TopicPartition, Optional<NewPartitionReassignment>>();
        var moves = kafka.admin.listPartitionReassignments().reassignments().get();
        moves.keySet().forEach(partition -> cancels.put(partition, Optional.empty()));
        kafka.admin.alterPartitionReassignments(cancels).all().get();
        kafka.describe(name.topic());
    }
}
