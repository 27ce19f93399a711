import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Fills a very large cluster, and does on it in bulk what the benchmark compares Weir with. */
record Scale(Kafka kafka, Clients clients) {
    /** The controller takes at most 10,000 in one request. */
    private static final int CANCELS_AT_ONCE = 10_000;

    record Stocks(List<Stock> topics) {}

    /** So many records for each partition. */
    record Stock(String name, int partitions, int records) {}

    record Commits(List<Groups.Commits> groups) {}

    record Crowd(List<Members> groups) {}

    /** The protocol is {@code classic} or {@code consumer}. */
    record Members(String group, String protocol, List<String> topics, int count) {}

    record Lags(long nanos, Map<String, Long> groups, int members) {}

    void produce(Stocks request) throws Exception {
        var settings = kafka.clientSettings("witness-stock");
        // Producers' state would add a file to every partition.
        settings.put("enable.idempotence", false);
        // Each new topic is looked up by itself, after this pause.
        settings.put("retry.backoff.ms", 1);
        settings.put("request.timeout.ms", 100_000);
        var sent = new ArrayList<Future<?>>();
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (var topic : request.topics()) {
                for (int at = 0; at < topic.partitions() * topic.records(); at++) {
                    int partition = at / topic.records();
                    sent.add(producer.send(new ProducerRecord<>(topic.name(), partition, null, "record " + at)));
                }
            }
        }
        for (var one : sent) {
            one.get();
        }
    }

    void commit(Commits request) throws Exception {
        var groups = new Groups(kafka);
        inParallel(32, request.groups().stream().<Callable<Void>>map(group -> () -> {
            groups.commit(group);
            return null;
        }).toList());
    }

    /** Members that neither read nor commit. One id stops them all. */
    String startMembers(Crowd crowd) throws Exception {
        return clients.start(clients.newId("crowd"), wanted -> {
            var members = new ArrayList<Callable<Void>>();
            for (var group : crowd.groups()) {
                for (int count = 0; count < group.count(); count++) {
                    members.add(() -> belong(group, wanted));
                }
            }
            inParallel(members.size(), members);
        }, () -> haveJoined(crowd));
    }

    /** Every group's members and lag, with one call of the admin client for each kind of request. */
    Lags lags() throws Exception {
        long started = System.nanoTime();
        var names = kafka.admin.listGroups().all().get().stream().map(GroupListing::groupId).toList();
        var everything = new HashMap<String, ListConsumerGroupOffsetsSpec>();
        names.forEach(name -> everything.put(name, new ListConsumerGroupOffsetsSpec()));
        var described = kafka.admin.describeConsumerGroups(names).all();
        var commits = kafka.admin.listConsumerGroupOffsets(everything).all().get();
        var latest = new HashMap<TopicPartition, OffsetSpec>();
        commits.values().forEach(group -> group.keySet().forEach(at -> latest.put(at, OffsetSpec.latest())));
        var ends = kafka.admin.listOffsets(latest).all().get();
        var lags = new HashMap<String, Long>();
        commits.forEach((name, group) -> group.forEach(
                (at, commit) -> lags.merge(name, ends.get(at).offset() - commit.offset(), Long::sum)));
        int members = described.get().values().stream().mapToInt(group -> group.members().size()).sum();
        return new Lags(System.nanoTime() - started, lags, members);
    }

    /** Lists the moves, cancels them, and lists them again. Gives how many there were. */
    int cancelAll() throws Exception {
        var moves = List.copyOf(kafka.admin.listPartitionReassignments().reassignments().get().keySet());
        var sent = new ArrayList<Future<Void>>();
        for (int from = 0; from < moves.size(); from += CANCELS_AT_ONCE) {
            var cancels = new HashMap<TopicPartition, Optional<NewPartitionReassignment>>();
            moves.stream().skip(from).limit(CANCELS_AT_ONCE).forEach(at -> cancels.put(at, Optional.empty()));
            sent.add(kafka.admin.alterPartitionReassignments(cancels).all());
        }
        for (var one : sent) {
            one.get();
        }
        kafka.admin.listPartitionReassignments().reassignments().get();
        return moves.size();
    }

    private Void belong(Members group, BooleanSupplier wanted) throws InterruptedException {
        var settings = kafka.clientSettings(clients.newId("member"));
        settings.put("group.id", group.group());
        settings.put("group.protocol", group.protocol());
        settings.put("enable.auto.commit", false);
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(group.topics());
            while (wanted.getAsBoolean()) {
                consumer.pause(consumer.assignment());
                consumer.poll(Duration.ofMillis(20));
                // Hundreds of waiting polls would take the processors from what is being timed.
                Thread.sleep(Duration.ofSeconds(2));
            }
        }
        return null;
    }

    private boolean haveJoined(Crowd crowd) throws Exception {
        var names = crowd.groups().stream().map(Members::group).toList();
        try {
            var found = kafka.admin.describeConsumerGroups(names).all().get();
            return crowd.groups().stream().allMatch(wanted -> {
                var group = found.get(wanted.group());
                return group.groupState() == GroupState.STABLE && group.members().size() == wanted.count();
            });
        } catch (ExecutionException failure) {
            // The client asks for each type in turn, and misses a group whose first member changes its type.
            if (failure.getCause() instanceof GroupIdNotFoundException) {
                return false;
            }
            throw failure;
        }
    }

    private static void inParallel(int threads, Collection<Callable<Void>> jobs) throws Exception {
        var pool = Executors.newFixedThreadPool(threads);
        try {
            for (var job : pool.invokeAll(jobs)) {
                job.get();
            }
        } finally {
            pool.shutdown();
        }
    }
}
