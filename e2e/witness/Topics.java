import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;

/** Creating, describing and deleting topics. */
record Topics(Kafka kafka) {
    record Name(String topic) {}

    record Create(List<Spec> topics) {}

    /** Either an assignment, or a partition count with an optional replication factor. */
    record Spec(
            String name,
            Integer partitions,
            Short replicationFactor,
            List<List<Integer>> assignment,
            Map<String, String> configs) {}

    record Topic(String id, List<Partition> partitions) {}

    record Partition(Integer leader, List<Integer> replicas, List<Integer> isr) {}

    void create(Create request) throws Exception {
        kafka.admin.createTopics(request.topics().stream().map(Topics::newTopic).toList())
                .all()
                .get();
        kafka.settle();
    }

    void delete(Name name) throws Exception {
        kafka.admin.deleteTopics(List.of(name.topic())).all().get();
        kafka.settle();
    }

    void electPreferredLeaders() throws Exception {
        kafka.admin.electLeaders(ElectionType.PREFERRED, null).partitions().get();
        kafka.settle();
    }

    Topic describe(Name name) throws Exception {
        var topic = kafka.describe(name.topic());
        var partitions = topic.partitions().stream()
                .map(info -> new Partition(
                        id(info.leader()), Kafka.ids(info.replicas()), Kafka.ids(info.isr())))
                .toList();
        return new Topic(topic.topicId().toString(), partitions);
    }

    private static Integer id(Node leader) {
        return leader == null || leader.id() < 0 ? null : leader.id();
    }

    private static NewTopic newTopic(Spec spec) {
        if (spec.assignment() == null) {
            return new NewTopic(
                            spec.name(),
                            Optional.ofNullable(spec.partitions()),
                            Optional.ofNullable(spec.replicationFactor()))
                    .configs(spec.configs());
        }
        var assignment = new HashMap<Integer, List<Integer>>();
        spec.assignment().forEach(replicas -> assignment.put(assignment.size(), replicas));
        return new NewTopic(spec.name(), assignment).configs(spec.configs());
    }
}
