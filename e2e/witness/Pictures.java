import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/**
 * All that there is to know of the topics and groups whose names have one prefix, as a flat map in
 * which two moments are easy to compare. An offset of 0 in a log is left out.
 */
record Pictures(Kafka kafka, Groups groups) {
    /** With {@code brokers}, also the brokers' own settings and their log directories. */
    record Scope(String prefix, boolean brokers) {}

    Map<String, Object> take(Scope scope) throws Exception {
        kafka.settle();
        var facts = new TreeMap<String, Object>();
        var names = topics(scope);
        var resources = new ArrayList<>(names.stream().map(Configs::topic).toList());
        var partitions = new ArrayList<TopicPartition>();
        for (var topic : kafka.admin.describeTopics(names).allTopicNames().get().values()) {
            partitions.addAll(addPlacement(topic, facts));
        }
        addMoves(partitions, facts);
        addOffsets(partitions, OffsetSpec.earliest(), "start", facts);
        addOffsets(partitions, OffsetSpec.latest(), "end", facts);
        for (var group : groups(scope)) {
            addGroup(group, facts);
        }
        if (scope.brokers()) {
            var brokers = Kafka.ids(kafka.brokers());
            brokers.forEach(id -> resources.add(Configs.broker(id)));
            resources.add(new ConfigResource(ConfigResource.Type.BROKER, ""));
            addDirs(brokers, partitions, facts);
        }
        addSettings(resources, facts);
        return facts;
    }

    /** Deletes those topics and groups. */
    void clear(Scope scope) throws Exception {
        var names = groups(scope).stream().map(Groups.Listing::name).toList();
        kafka.admin.deleteConsumerGroups(names).all().get();
        kafka.admin.deleteTopics(topics(scope)).all().get();
    }

    private List<String> topics(Scope scope) throws Exception {
        return kafka.topicNames().stream().filter(name -> name.startsWith(scope.prefix())).toList();
    }

    private List<Groups.Listing> groups(Scope scope) throws Exception {
        return groups.list().stream().filter(one -> one.name().startsWith(scope.prefix())).toList();
    }

    private static List<TopicPartition> addPlacement(TopicDescription topic, Map<String, Object> facts) {
        facts.put(topic.name() + " id", topic.topicId().toString());
        facts.put(topic.name() + " partitions", topic.partitions().size());
        var partitions = new ArrayList<TopicPartition>();
        for (var info : topic.partitions()) {
            var at = new TopicPartition(topic.name(), info.partition());
            facts.put(key(at, "replicas"), Kafka.ids(info.replicas()));
            facts.put(key(at, "leader"), info.leader() == null ? null : info.leader().id());
            partitions.add(at);
        }
        return partitions;
    }

    /** A partition in motion has its target as its replicas. */
    private void addMoves(List<TopicPartition> partitions, Map<String, Object> facts) throws Exception {
        var moves = kafka.admin.listPartitionReassignments(Set.copyOf(partitions)).reassignments();
        moves.get().forEach((at, move) -> {
            var target = new ArrayList<>(move.replicas());
            target.removeAll(move.removingReplicas());
            facts.put(key(at, "replicas"), target);
            facts.put(key(at, "moving"), move.replicas());
        });
    }

    private void addOffsets(
            List<TopicPartition> partitions, OffsetSpec spec, String name, Map<String, Object> facts)
            throws Exception {
        var wanted = new HashMap<TopicPartition, OffsetSpec>();
        partitions.forEach(at -> wanted.put(at, spec));
        kafka.admin.listOffsets(wanted).all().get().forEach((at, found) -> {
            if (found.offset() != 0) {
                facts.put(key(at, name), found.offset());
            }
        });
    }

    private void addGroup(Groups.Listing group, Map<String, Object> facts) throws Exception {
        String name = group.name();
        facts.put("group " + name, true);
        if (group.kind().equals("Share")) {
            kafka.admin.listShareGroupOffsets(Map.of(name, new ListShareGroupOffsetsSpec()))
                    .partitionsToOffsetInfo(name)
                    .get()
                    .forEach((at, info) -> Optional.ofNullable(info)
                            .ifPresent(it -> facts.put(key(at, "commit " + name), it.startOffset())));
            return;
        }
        for (var commit : groups.commits(new Groups.Name(name))) {
            var at = new TopicPartition(commit.topic(), commit.partition());
            facts.put(key(at, "commit " + name), commit.offset());
        }
    }

    /** A replica in motion has its target as its directory. */
    private void addDirs(List<Integer> brokers, List<TopicPartition> partitions, Map<String, Object> facts)
            throws Exception {
        kafka.admin.describeLogDirs(brokers).allDescriptions().get().forEach((broker, dirs) ->
                dirs.forEach((dir, held) -> held.replicaInfos().forEach((at, replica) -> {
                    String key = key(at, "dir " + broker);
                    if (partitions.contains(at) && (replica.isFuture() || !facts.containsKey(key))) {
                        facts.put(key, dir);
                    }
                })));
    }

    private void addSettings(List<ConfigResource> resources, Map<String, Object> facts) throws Exception {
        kafka.admin.describeConfigs(resources).all().get().forEach((resource, config) -> {
            String owner = resource.type() == ConfigResource.Type.TOPIC ? resource.name()
                    : resource.isDefault() ? "cluster" : "broker " + resource.name();
            config.entries().stream()
                    .filter(entry -> entry.source() == Configs.ownSource(resource))
                    .forEach(entry -> facts.put(owner + " setting " + entry.name(), entry.value()));
        });
    }

    private static String key(TopicPartition at, String name) {
        return at.topic() + " " + at.partition() + " " + name;
    }
}
