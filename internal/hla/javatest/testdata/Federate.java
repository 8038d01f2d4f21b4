import java.io.File;
import java.lang.reflect.*;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.*;

/**
 * A federate that is driven by the names of services, so that one script serves HLA 4 and HLA Evolved.
 * Scripts write strings for bytes and enumerators, numbers for times, and lists and maps for the API's collections.
 */
final class Federate {
    static String api, address, federation;

    final String name;
    Object handle;
    private final Object rti;
    private final Class<?> services = type("RTIambassador");
    private final List<List<Object>> callbacks = new ArrayList<>(); // each is its name and its arguments

    static boolean evolved() { return api.equals("hla.rti1516e"); }

    static Class<?> type(String name) throws Exception { return Class.forName(api + "." + name); }

    static Object factory(String method) throws Exception {
        Object factory = type("RtiFactoryFactory").getMethod("getRtiFactory", String.class).invoke(null, "Federate Protocol");
        return type("RtiFactory").getMethod(method).invoke(factory);
    }

    Federate(String name, String address) throws Exception {
        this.name = name;
        rti = factory("getRtiAmbassador");
        Class<?> listener = type("FederateAmbassador");
        Object ambassador = Proxy.newProxyInstance(listener.getClassLoader(), new Class<?>[] {listener}, this::hear);
        Object settings = "crcAddress=" + address;
        if (!evolved()) {
            Object empty = type("RtiConfiguration").getMethod("createConfiguration").invoke(null);
            settings = type("RtiConfiguration").getMethod("withRtiAddress", String.class).invoke(empty, address);
        }
        call("connect", ambassador, "HLA_IMMEDIATE", settings);
    }

    Federate join() throws Exception {
        handle = call("joinFederationExecution", name, "tester", federation);
        return this;
    }

    private synchronized Object hear(Object proxy, Method method, Object[] args) throws Exception {
        List<Object> callback = new ArrayList<>(List.of(method.getName()));
        for (Object arg : args == null ? new Object[0] : args) callback.add(plain(arg));
        callbacks.add(callback);
        notifyAll();
        return null;
    }

    /** Takes the first callback of a name that has all these among its arguments. */
    synchronized List<Object> expect(String callback, Object... among) throws Exception {
        long deadline = System.nanoTime() + Long.getLong("patience", 30) * 1_000_000_000L;
        for (; System.nanoTime() < deadline; wait(100))
            for (List<Object> c : callbacks)
                if (c.get(0).equals(callback) && c.containsAll(Arrays.asList(among)) && callbacks.remove(c)) return c;
        throw new AssertionError(name + " lacks " + callback + Arrays.toString(among) + " and has " + callbacks);
    }

    /** Takes all the callbacks of a name that have come, and returns their tags. */
    synchronized List<Object> tags(String callback) {
        List<Object> tags = new ArrayList<>();
        callbacks.removeIf(c -> c.get(0).equals(callback) && tags.add(c.stream().skip(1).filter(a -> a instanceof String).findFirst().orElse("")));
        return tags;
    }

    void refused(String exception, String service, Object... args) throws Exception {
        try {
            call(service, args);
        } catch (Exception e) {
            if (!e.getClass().getSimpleName().equals(exception)) throw new AssertionError(service + " should throw " + exception, e);
            return;
        }
        throw new AssertionError(service + " should throw " + exception);
    }

    /** Calls the overload that the arguments fit. A last argument of "tag" is left out where Evolved has none. */
    Object call(String service, Object... args) throws Exception {
        Method[] methods = services.getMethods(); // in no fixed order, and a text fits a URL too
        Arrays.sort(methods, java.util.Comparator.comparingInt(m -> java.util.Collections.frequency(List.of(m.getParameterTypes()), URL.class)));
        for (Method method : methods) {
            if (!method.getName().equals(service) || method.getParameterCount() != args.length) continue;
            Object[] typed = new Object[args.length];
            for (int i = 0; i < args.length; i++) typed[i] = typed(args[i], method.getParameterTypes()[i]);
            if (Arrays.asList(typed).contains(null)) continue;
            try {
                return method.invoke(rti, typed);
            } catch (InvocationTargetException e) {
                throw (Exception) e.getCause();
            }
        }
        if (evolved() && args.length > 0 && args[args.length - 1].equals("tag")) return call(service, Arrays.copyOf(args, args.length - 1));
        throw new AssertionError("there is no " + service + Arrays.toString(args));
    }

    void answers(Object want, String service, Object... args) throws Exception { same(want, plain(call(service, args))); }

    static void same(Object want, Object got) {
        if (!want.equals(got)) throw new AssertionError("got " + got + ", want " + want);
    }

    /** Returns a script's value as a parameter type, or null. */
    @SuppressWarnings("unchecked")
    private Object typed(Object value, Class<?> to) throws Exception {
        String name = to.getSimpleName();
        if (to.isInstance(value) || to == boolean.class && value instanceof Boolean) return value;
        if (value instanceof String text) {
            if (to.isEnum()) return to.getField(text).get(null);
            if (to == URL.class) return new File(text).toURI().toURL();
            return to == byte[].class ? text.getBytes(StandardCharsets.ISO_8859_1) : null;
        }
        if (value instanceof Number number && name.startsWith("LogicalTime")) {
            Object times = call("getTimeFactory");
            String make = name.equals("LogicalTime") ? "makeTime" : "makeInterval";
            Class<?> floats = type("time.HLAfloat64TimeFactory");
            return floats.isInstance(times) ? floats.getMethod(make, double.class).invoke(times, number.doubleValue())
                : type("time.HLAinteger64TimeFactory").getMethod(make, long.class).invoke(times, number.longValue());
        }
        if (value instanceof List<?> list && to.isArray() && to != byte[].class) {
            Object array = Array.newInstance(to.getComponentType(), list.size());
            for (int i = 0; i < list.size(); i++) Array.set(array, i, typed(list.get(i), to.getComponentType()));
            return array;
        }
        if (value instanceof List<?> bounds && name.equals("RangeBounds")) return to.getConstructors()[0].newInstance(bounds.toArray());
        if (value instanceof Set<?> members && name.endsWith("HandleSet")) {
            Set<Object> set = (Set<Object>) create(name);
            set.addAll(members);
            return set;
        }
        if (value instanceof Map<?, ?> entries && name.endsWith("ValueMap")) {
            Map<Object, Object> map = (Map<Object, Object>) create(name, entries.size());
            for (var entry : entries.entrySet()) map.put(entry.getKey(), typed(entry.getValue(), byte[].class));
            return map;
        }
        if (value instanceof Map<?, ?> entries && name.endsWith("PairList")) {
            List<Object> pairs = (List<Object>) create(name, entries.size());
            for (var entry : entries.entrySet())
                pairs.add(type("AttributeRegionAssociation").getConstructors()[0].newInstance(
                    typed(Set.of(entry.getKey()), type("AttributeHandleSet")), typed(Set.of(entry.getValue()), type("RegionHandleSet"))));
            return pairs;
        }
        return null;
    }

    private Object create(String collection, Object... capacity) throws Exception {
        return type(collection + "Factory").getMethods()[0].invoke(call("get" + collection + "Factory"), capacity);
    }

    /** Returns a value as a script writes it. A structure becomes the set of its fields. */
    static Object plain(Object value) throws Exception {
        if (value == null) return null;
        if (value instanceof byte[] bytes) return new String(bytes, StandardCharsets.ISO_8859_1);
        if (value instanceof Enum<?> enumerator) return enumerator.name();
        if (value instanceof Object[] array) return plain(Arrays.asList(array));
        for (String time : List.of("HLAfloat64Time", "HLAinteger64Time", "HLAfloat64Interval", "HLAinteger64Interval"))
            if (type("time." + time).isInstance(value)) return ((Number) type("time." + time).getMethod("getValue").invoke(value)).doubleValue();
        Set<Object> parts = new HashSet<>();
        if (value instanceof Collection<?> members) {
            for (Object member : members) parts.add(plain(member));
            return parts;
        }
        if (value instanceof Map<?, ?> entries) {
            Map<Object, Object> map = new HashMap<>();
            for (var entry : entries.entrySet()) map.put(entry.getKey(), plain(entry.getValue()));
            return map;
        }
        if (!value.getClass().getPackageName().equals(api)) return value;
        for (Field field : value.getClass().getFields()) parts.add(plain(field.get(value)));
        return parts;
    }
}
