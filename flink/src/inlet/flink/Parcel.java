package inlet.flink;

import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A frame on its way to or from the enumerator, as an event or as splits. */
final class Parcel implements SourceEvent, SourceSplit {
  private static final long serialVersionUID = 1;

  final byte[] frame;

  Parcel(byte[] frame) {
    this.frame = frame;
  }

  @Override
  public String splitId() {
    return "splits of task " + Frames.address(frame);
  }

  static final class Serializer implements SimpleVersionedSerializer<Parcel> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(Parcel parcel) {
      return parcel.frame;
    }

    @Override
    public Parcel deserialize(int version, byte[] frame) {
      return new Parcel(frame);
    }
  }
}
