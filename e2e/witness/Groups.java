import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** Groups and their commits. */
record Groups(Kafka kafka) {
    record Name(String group) {}

    record OnTopic(String group, String topic) {}

    record Commits(String group, List<Commit> commits) {}

    record Commit(String topic, int partition, long offset, String metadata) {}

    record ShareStarts(String group, String topic, List<Long> starts) {}

    record Listing(String name, String kind, String state) {}

    record Group(String kind, String state, List<Member> members) {}

    record Member(String id, String clientId, List<String> assignment) {}

    void commit(Commits request) throws Exception {
        var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
        for (var commit : request.commits()) {
            offsets.put(
                    new TopicPartition(commit.topic(), commit.partition()),
                    new OffsetAndMetadata(commit.offset(), commit.metadata()));
        }
        kafka.admin.alterConsumerGroupOffsets(request.group(), offsets).all().get();
    }

    void delete(Name name) throws Exception {
        kafka.admin.deleteConsumerGroups(List.of(name.group())).all().get();
    }

    List<Commit> commits(Name name) throws Exception {
        return offsets(name.group()).entrySet().stream()
                .filter(entry -> entry.getValue() != null)
                .map(entry -> new Commit(
                        entry.getKey().topic(),
                        entry.getKey().partition(),
                        entry.getValue().offset(),
                        entry.getValue().metadata()))
                .sorted(Comparator.comparing(Commit::topic).thenComparing(Commit::partition))
                .toList();
    }

    /** One offset for each partition, null where there is no commit. */
    List<Long> committed(OnTopic request) throws Exception {
        var offsets = offsets(request.group());
        return kafka.partitions(request.topic()).stream()
                .map(offsets::get)
                .map(commit -> commit == null ? null : commit.offset())
                .toList();
    }

    void setShareStarts(ShareStarts request) throws Exception {
        var starts = new HashMap<TopicPartition, Long>();
        for (long start : request.starts()) {
            starts.put(new TopicPartition(request.topic(), starts.size()), start);
        }
        kafka.admin.alterShareGroupOffsets(request.group(), starts).all().get();
    }

    /** A share group's start offset on each partition, null where it has none. */
    List<Long> shareStarts(OnTopic request) throws Exception {
        var starts = kafka.admin
                .listShareGroupOffsets(Map.of(request.group(), new ListShareGroupOffsetsSpec()))
                .partitionsToOffsetInfo(request.group())
                .get();
        return kafka.partitions(request.topic()).stream()
                .map(starts::get)
                .map(info -> info == null ? null : info.startOffset())
                .toList();
    }

    List<Listing> list() throws Exception {
        return kafka.admin.listGroups().all().get().stream()
                .map(group -> new Listing(
                        group.groupId(),
                        group.type().orElse(GroupType.CLASSIC).toString(),
                        group.groupState().orElse(GroupState.UNKNOWN).toString()))
                .sorted(Comparator.comparing(Listing::name))
                .toList();
    }

    /** Null if there is no such group. */
    Group describe(String name) throws Exception {
        try {
            return describeAsListed(name);
        } catch (ExecutionException e) {
            // Between two requests a group can vanish, or change type as its first member joins.
            if (e.getCause() instanceof GroupIdNotFoundException) {
                return describeAsListed(name);
            }
            throw e;
        }
    }

    private Group describeAsListed(String name) throws Exception {
        var listing = list().stream().filter(group -> group.name().equals(name)).findAny();
        if (listing.isEmpty()) {
            return null;
        }
        String kind = listing.get().kind();
        if (kind.equals(GroupType.SHARE.toString())) {
            var group = kafka.admin.describeShareGroups(List.of(name)).all().get().get(name);
            var members = group.members().stream()
                    .map(m -> member(m.consumerId(), m.clientId(), m.assignment().topicPartitions()));
            return new Group(kind, group.groupState().toString(), members.toList());
        }
        var group = kafka.admin.describeConsumerGroups(List.of(name)).all().get().get(name);
        var members = group.members().stream()
                .map(m -> member(m.consumerId(), m.clientId(), m.assignment().topicPartitions()));
        return new Group(kind, group.groupState().toString(), members.toList());
    }

    private Map<TopicPartition, OffsetAndMetadata> offsets(String group) throws Exception {
        return kafka.admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
    }

    private static Member member(String id, String clientId, Collection<TopicPartition> assigned) {
        return new Member(id, clientId, assigned.stream().map(String::valueOf).sorted().toList());
    }
}
