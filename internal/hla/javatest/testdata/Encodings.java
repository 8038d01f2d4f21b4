import java.lang.reflect.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/**
 * Encodes values with the client's own encoders: java Encodings PACKAGE. Each line of input is a value in prefix
 * form, and each line of output its encoding in hexadecimal.
 */
public final class Encodings {
    private static Object encoders;
    private final Iterator<String> words;

    private Encodings(String line) { words = List.of(line.split(" ")).iterator(); }

    public static void main(String[] args) throws Exception {
        Federate.api = args[0];
        encoders = Federate.factory("getEncoderFactory");
        for (Scanner lines = new Scanner(System.in); lines.hasNextLine(); ) {
            Object value = new Encodings(lines.nextLine()).read();
            System.out.println(HexFormat.of().formatHex((byte[]) invoke("DataElement", value, "toByteArray")));
        }
    }

    private static Method method(String type, String name, int parameters) throws Exception {
        return Arrays.stream(Federate.type("encoding." + type).getMethods())
            .filter(m -> m.getName().equals(name) && m.getParameterCount() == parameters).findFirst().orElseThrow();
    }

    private static Object invoke(String type, Object target, String name, Object... args) throws Exception {
        return method(type, name, args.length).invoke(target, args);
    }

    private static Object create(String type, Object... args) throws Exception {
        return invoke("EncoderFactory", encoders, "create" + type, args);
    }

    private Object[] readList() throws Exception {
        Object[] list = (Object[]) Array.newInstance(Federate.type("encoding.DataElement"), Integer.parseInt(words.next()));
        for (int i = 0; i < list.length; i++) list[i] = read();
        return list;
    }

    private Object read() throws Exception {
        String type = words.next();
        switch (type) {
            case "HLAfixedRecord": // COUNT FIELD...
                Object record = create(type);
                for (Object field : readList()) invoke(type, record, "add", field);
                return record;
            case "HLAfixedArray": // COUNT ELEMENT...
                return create(type, (Object) readList());
            case "HLAvariableArray": // SAMPLE COUNT ELEMENT...
                Object sample = read();
                Class<?> factory = Federate.type("encoding.DataElementFactory");
                return create(type, Proxy.newProxyInstance(factory.getClassLoader(), new Class<?>[] {factory}, (p, m, a) -> sample), readList());
            case "HLAvariantRecord", "HLAextendableVariantRecord": // DISCRIMINANT COUNT (DISCRIMINANT ALTERNATIVE)...
                Object chosen = read(), variant = create(type, chosen);
                Object[] pairs = readList();
                for (int i = 0; i < pairs.length; i += 2) invoke(type, variant, "setVariant", pairs[i], pairs[i + 1]);
                invoke(type, variant, "setDiscriminant", chosen);
                return variant;
            default:
                return create(type, scalar(method("EncoderFactory", "create" + type, 1).getParameterTypes()[0], words.next()));
        }
    }

    /** Reads a number or a boolean as written, and text and bytes as x and their hexadecimal form. */
    private static Object scalar(Class<?> type, String word) {
        if (type == byte[].class) return HexFormat.of().parseHex(word.substring(1));
        if (type == String.class) return new String(HexFormat.of().parseHex(word.substring(1)), StandardCharsets.UTF_8);
        if (type == boolean.class) return Boolean.valueOf(word);
        if (type == float.class) return Float.valueOf(word);
        if (type == double.class) return Double.valueOf(word);
        long n = Long.parseLong(word);
        if (type == byte.class) return (byte) n;
        if (type == short.class) return (short) n;
        if (type == int.class) return (int) n;
        return n;
    }
}
