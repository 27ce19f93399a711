import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writing, reading and deleting records. */
record Records(Kafka kafka, Clients clients) {
    /**
     * Exactly {@code records}; or, without any, {@code count} made-up ones for each of {@code
     * partitions} (by default all), with values of {@code size} bytes if that is given.
     */
    record Batch(
            String topic, List<Entry> records, List<Integer> partitions, int count, Integer size) {}

    record Entry(Integer partition, Long offset, Long timestamp, String key, String value) {}

    /** Goes round and round the batch, one record at a time. */
    record Steady(Batch batch, long everyMs) {}

    /** With {@code committed}, as a {@code read_committed} consumer sees it. */
    record Read(String topic, int partition, boolean committed) {}

    record Delete(String topic, int partition, long before) {}

    void produce(Batch batch) throws Exception {
        try (var producer = producer("witness", Map.of())) {
            send(producer, batch);
        }
    }

    String startProducer(Steady steady) throws Exception {
        var records = expand(steady.batch());
        var id = clients.newId("producer");
        var started = new AtomicBoolean();
        return clients.start(id, wanted -> {
            try (var producer = producer(id, Map.of("linger.ms", 0))) {
                for (int next = 0; wanted.getAsBoolean(); next = (next + 1) % records.size()) {
                    producer.send(records.get(next)).get();
                    started.set(true);
                    Thread.sleep(steady.everyMs());
                }
            }
        }, started::get);
    }

    List<Entry> read(Read request) throws Exception {
        return consume(request).stream()
                .map(r -> new Entry(
                        r.partition(), r.offset(), r.timestamp(), text(r.key()), text(r.value())))
                .toList();
    }

    List<ConsumerRecord<byte[], byte[]>> consume(Read request) throws Exception {
        var partition = new TopicPartition(request.topic(), request.partition());
        var settings = kafka.clientSettings("witness");
        settings.putAll(Map.of(
                "allow.auto.create.topics", false,
                "auto.offset.reset", "earliest",
                "isolation.level", request.committed() ? "read_committed" : "read_uncommitted",
                "fetch.max.wait.ms", 10));
        var bytes = new ByteArrayDeserializer();
        var found = new ArrayList<ConsumerRecord<byte[], byte[]>>();
        try (var consumer = new KafkaConsumer<>(settings, bytes, bytes)) {
            consumer.assign(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            Kafka.await("the end of " + partition, () -> {
                consumer.poll(Duration.ofMillis(20)).forEach(found::add);
                return consumer.position(partition) >= end;
            });
        }
        return found;
    }

    void delete(Delete request) throws Exception {
        var partition = new TopicPartition(request.topic(), request.partition());
        kafka.admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(request.before())))
                .all()
                .get();
    }

    /** A new producer each time, so that none remembers a topic that was since recreated. */
    KafkaProducer<byte[], byte[]> producer(String clientId, Map<String, Object> extra) {
        var settings = kafka.clientSettings(clientId);
        settings.putAll(Map.of("batch.size", 128 * 1024, "max.request.size", 16 << 20));
        settings.putAll(extra);
        return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    }

    void send(KafkaProducer<byte[], byte[]> producer, Batch batch) throws Exception {
        deliver(producer, expand(batch));
    }

    static List<RecordMetadata> deliver(
            KafkaProducer<byte[], byte[]> producer, List<ProducerRecord<byte[], byte[]>> records)
            throws Exception {
        var sent = records.stream().map(producer::send).toList();
        producer.flush();
        var acknowledgements = new ArrayList<RecordMetadata>();
        for (var acknowledgement : sent) {
            acknowledgements.add(acknowledgement.get());
        }
        return acknowledgements;
    }

    private List<ProducerRecord<byte[], byte[]>> expand(Batch batch) throws Exception {
        // Looked up in any case: a producer would create a misspelt topic.
        var all = kafka.partitions(batch.topic()).stream().map(TopicPartition::partition).toList();
        if (batch.records() != null && !batch.records().isEmpty()) {
            return batch.records().stream()
                    .map(r -> new ProducerRecord<>(
                            batch.topic(), r.partition(), r.timestamp(), utf8(r.key()), utf8(r.value())))
                    .toList();
        }
        byte[] filler = batch.size() == null ? null : utf8("x".repeat(batch.size()));
        var records = new ArrayList<ProducerRecord<byte[], byte[]>>();
        for (int number = 0; number < batch.count(); number++) {
            for (int partition : batch.partitions() == null ? all : batch.partitions()) {
                byte[] key = utf8("key-" + number);
                byte[] value = filler == null ? utf8("value-" + number) : filler;
                records.add(new ProducerRecord<>(batch.topic(), partition, key, value));
            }
        }
        return records;
    }

    static byte[] utf8(String text) {
        return text == null ? null : text.getBytes(StandardCharsets.UTF_8);
    }

    private static String text(byte[] bytes) {
        return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    }
}
