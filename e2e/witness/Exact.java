import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/** Records byte for byte. In JSON, bytes are Base64, and null differs from empty. */
record Exact(Records records) {
    /** {@code compression} is a value of the producer's {@code compression.type}. */
    record Write(String topic, List<Entry> records, String compression) {
        /** Lingering keeps the records in one batch for each partition, as far as they fit. */
        Map<String, Object> settings() {
            return new HashMap<>(Map.of(
                    "compression.type", compression == null ? "none" : compression,
                    "linger.ms", 10_000));
        }
    }

    record Entry(
            int partition,
            Long offset,
            Long timestamp,
            String timestampType,
            byte[] key,
            byte[] value,
            List<Header> headers) {}

    record Header(String name, byte[] value) {}

    /** Gives each record's offset. */
    List<Long> write(Write write) throws Exception {
        try (var producer = records.producer("witness", write.settings())) {
            return send(producer, write);
        }
    }

    List<Long> send(KafkaProducer<byte[], byte[]> producer, Write write) throws Exception {
        // A producer would create a misspelt topic.
        records.kafka().describe(write.topic());
        var outgoing = new ArrayList<ProducerRecord<byte[], byte[]>>();
        for (var entry : write.records()) {
            var record = new ProducerRecord<>(
                    write.topic(), entry.partition(), entry.timestamp(), entry.key(), entry.value());
            entry.headers().forEach(header -> record.headers().add(header.name(), header.value()));
            outgoing.add(record);
        }
        return Records.deliver(producer, outgoing).stream().map(RecordMetadata::offset).toList();
    }

    List<Entry> read(Records.Read request) throws Exception {
        return records.consume(request).stream().map(Exact::entry).toList();
    }

    private static Entry entry(ConsumerRecord<byte[], byte[]> record) {
        var headers = Arrays.stream(record.headers().toArray())
                .map(header -> new Header(header.key(), header.value()))
                .toList();
        return new Entry(
                record.partition(),
                record.offset(),
                record.timestamp(),
                record.timestampType().name,
                record.key(),
                record.value(),
                headers);
    }
}
