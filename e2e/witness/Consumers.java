import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Live consumers of every kind. */
record Consumers(Kafka kafka, Groups groups, Clients clients) {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration STUCK_FOR = Duration.ofMinutes(1);
    private static final Duration DOWN_FOR = Duration.ofSeconds(10);

    /**
     * The kind is {@code classic}, {@code consumer}, {@code share} or {@code assigned}. A paused
     * consumer joins, but neither reads nor commits. Properties are the Kafka consumer's own.
     * One with {@code failsOn} stops short of a value with that text, and in time crashes.
     */
    record Start(
            String kind,
            String group,
            List<String> topics,
            boolean paused,
            long takesMs,
            String failsOn,
            Map<String, String> properties) {}

    /** Gives the client id, once the consumer is in a stable group or has its positions. */
    String start(Start request) throws Exception {
        var settings = settings(request);
        String id = (String) settings.get("client.id");
        var positioned = new AtomicBoolean();
        return switch (request.kind()) {
            case "classic", "consumer" -> clients.start(
                    id,
                    wanted -> consume(request, settings, wanted, positioned),
                    () -> hasJoined(request.group(), id));
            case "assigned" -> clients.start(
                    id, wanted -> consume(request, settings, wanted, positioned), positioned::get);
            case "share" -> clients.start(
                    id,
                    wanted -> share(request, settings, wanted),
                    () -> hasJoined(request.group(), id));
            default -> throw new IllegalArgumentException("no such kind: " + request.kind());
        };
    }

    private Map<String, Object> settings(Start request) {
        var settings = kafka.clientSettings(clients.newId("consumer"));
        settings.put("group.id", request.group());
        settings.put("key.deserializer", ByteArrayDeserializer.class);
        settings.put("value.deserializer", ByteArrayDeserializer.class);
        if (!request.kind().equals("share")) {
            settings.put("auto.offset.reset", "earliest");
            settings.put("enable.auto.commit", !request.paused());
            settings.put("auto.commit.interval.ms", 200);
        }
        if (request.kind().equals("consumer")) {
            settings.put("group.protocol", "consumer");
        } else if (request.kind().equals("classic")) {
            settings.put("group.protocol", "classic");
            settings.put("heartbeat.interval.ms", 500);
        }
        if (request.properties() != null) {
            settings.putAll(request.properties());
        }
        return settings;
    }

    private void consume(
            Start request,
            Map<String, Object> settings,
            BooleanSupplier wanted,
            AtomicBoolean positioned)
            throws Exception {
        while (wanted.getAsBoolean()) {
            consumeUntilCrash(request, settings, wanted, positioned);
            var back = Instant.now().plus(DOWN_FOR);
            Kafka.await("the restart", () -> !wanted.getAsBoolean() || Instant.now().isAfter(back));
        }
    }

    private void consumeUntilCrash(
            Start request,
            Map<String, Object> settings,
            BooleanSupplier wanted,
            AtomicBoolean positioned)
            throws Exception {
        var crash = Instant.MAX;
        try (var consumer = new KafkaConsumer<byte[], byte[]>(settings)) {
            if (request.kind().equals("assigned")) {
                consumer.assign(partitions(request.topics()));
                consumer.assignment().forEach(consumer::position);
                positioned.set(true);
            } else {
                consumer.subscribe(request.topics());
            }
            while (wanted.getAsBoolean() && Instant.now().isBefore(crash)) {
                // What slips through just after an assignment is never committed.
                if (request.paused()) {
                    consumer.pause(consumer.assignment());
                }
                var polled = consumer.poll(POLL);
                for (var record : polled) {
                    var partition = new TopicPartition(record.topic(), record.partition());
                    if (fails(request, record.value()) && !consumer.paused().contains(partition)) {
                        consumer.seek(partition, record.offset());
                        consumer.pause(List.of(partition));
                        crash = Instant.now().plus(STUCK_FOR);
                    }
                    if (request.takesMs() > 0) {
                        Thread.sleep(request.takesMs());
                        // Partitions take turns, or all but one would stand still for minutes.
                        consumer.pause(List.of(partition));
                    }
                }
                if (request.takesMs() > 0
                        && (polled.isEmpty() || consumer.paused().equals(consumer.assignment()))) {
                    consumer.resume(consumer.assignment());
                }
            }
        }
    }

    private static boolean fails(Start request, byte[] value) {
        return request.failsOn() != null
                && value != null
                && new String(value, StandardCharsets.UTF_8).contains(request.failsOn());
    }

    private static void share(Start request, Map<String, Object> settings, BooleanSupplier wanted) {
        if (request.paused()) {
            throw new IllegalArgumentException("a share consumer cannot be paused");
        }
        try (var consumer = new KafkaShareConsumer<byte[], byte[]>(settings)) {
            consumer.subscribe(request.topics());
            while (wanted.getAsBoolean()) {
                consumer.poll(POLL);
            }
        }
    }

    private boolean hasJoined(String name, String clientId) throws Exception {
        var group = groups.describe(name);
        return group != null
                && group.state().equals("Stable")
                && group.members().stream().anyMatch(member -> member.clientId().equals(clientId))
                && group.members().stream().anyMatch(member -> !member.assignment().isEmpty());
    }

    private Collection<TopicPartition> partitions(List<String> topics) throws Exception {
        var partitions = new ArrayList<TopicPartition>();
        for (String topic : topics) {
            partitions.addAll(kafka.partitions(topic));
        }
        return partitions;
    }
}
