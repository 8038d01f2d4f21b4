import java.io.IOException;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.CopyOnWriteArrayList;

/** Runs two federates through each service group: java Services PACKAGE HOST:PORT GROUP... */
public final class Services {
    private final Federate a, b;
    private final Object vessel, tug, speed, fuel, load, signal, code;

    public static void main(String[] args) {
        Federate.api = args[0];
        Federate.address = args[1];
        for (String group : Arrays.copyOfRange(args, 2, args.length)) {
            try {
                Federate.federation = group + "-" + UUID.randomUUID();
                Services script = new Services(group.equals("integerTime") ? "HLAinteger64Time" : "HLAfloat64Time");
                Services.class.getDeclaredMethod(group).invoke(script);
                script.leave();
                System.out.println("passed " + group);
            } catch (Throwable e) {
                System.out.println("failed " + group);
                (e instanceof java.lang.reflect.InvocationTargetException ? e.getCause() : e).printStackTrace(System.out);
            }
        }
        System.exit(0);
    }

    private Services(String time) throws Exception {
        a = new Federate("a", Federate.address);
        a.call("createFederationExecution", Federate.federation, List.of("harbour.xml"), time);
        a.join();
        b = new Federate("b", Federate.address).join();
        vessel = a.call("getObjectClassHandle", "HLAobjectRoot.Vessel");
        tug = a.call("getObjectClassHandle", "Vessel.Tug");
        speed = a.call("getAttributeHandle", vessel, "speed");
        fuel = a.call("getAttributeHandle", vessel, "fuel");
        load = a.call("getAttributeHandle", tug, "load");
        signal = a.call("getInteractionClassHandle", "Signal");
        code = a.call("getParameterHandle", signal, "code");
    }

    private void leave() throws Exception {
        for (Federate f : both()) f.call("resignFederationExecution", "CANCEL_THEN_DELETE_THEN_DIVEST");
        b.call("destroyFederationExecution", Federate.federation);
        for (Federate f : both()) f.call("disconnect");
    }

    private List<Federate> both() { return List.of(a, b); }

    /** Passes a synchronisation point, behind which no earlier call is still on its way. */
    private void settle() throws Exception {
        a.call("registerFederationSynchronizationPoint", "settle", "");
        for (Federate f : both()) {
            f.expect("announceSynchronizationPoint", "settle");
            f.call("synchronizationPointAchieved", "settle");
        }
        for (Federate f : both()) f.expect("federationSynchronized", "settle");
    }

    /** Has both declare everything, and returns a vessel of a's that b knows. */
    private Object sharedVessel() throws Exception {
        for (Federate f : both()) {
            f.call("publishObjectClassAttributes", vessel, Set.of(speed, fuel));
            f.call("subscribeObjectClassAttributes", vessel, Set.of(speed, fuel));
            f.call("publishInteractionClass", signal);
            f.call("subscribeInteractionClass", signal);
        }
        settle();
        Object ship = a.call("registerObjectInstance", vessel);
        b.expect("discoverObjectInstance", ship, vessel);
        return ship;
    }

    void federation() throws Exception {
        String name = Federate.federation;
        Federate c = new Federate("b", Federate.address);
        c.refused("FederationExecutionAlreadyExists", "createFederationExecution", name, List.of("harbour.xml"));
        c.refused(Federate.evolved() ? "CouldNotOpenFDD" : "CouldNotOpenFOM", "createFederationExecution", "other", List.of("absent.xml"));
        c.refused("CouldNotCreateLogicalTimeFactory", "createFederationExecution", "other", List.of("harbour.xml"), "Sundial");
        c.refused("FederationExecutionDoesNotExist", "joinFederationExecution", "c", "tester", "other");
        c.refused("FederateNameAlreadyInUse", "joinFederationExecution", "b", "tester", name);
        c.refused("FederatesCurrentlyJoined", "destroyFederationExecution", name);
        c.refused("FederateNotExecutionMember", "resignFederationExecution", "NO_ACTION");
        c.call("listFederationExecutions");
        Federate.same(true, ((Set<?>) c.expect("reportFederationExecutions").get(1)).contains(Set.of(name, "HLAfloat64Time")));
        if (!Federate.evolved()) {
            c.call("listFederationExecutionMembers", name);
            c.expect("reportFederationExecutionMembers", Set.of(Set.of("a", "tester"), Set.of("b", "tester")));
        }
        c.call("disconnect");
        a.refused("FederateAlreadyExecutionMember", "joinFederationExecution", "tester", name);
        a.refused("FederateIsExecutionMember", "disconnect");
    }

    void synchronisation() throws Exception {
        a.refused("SynchronizationPointLabelNotAnnounced", "synchronizationPointAchieved", "tide");
        a.call("registerFederationSynchronizationPoint", "tide", "high");
        a.expect("synchronizationPointRegistrationSucceeded", "tide");
        for (Federate f : both()) f.expect("announceSynchronizationPoint", "tide", "high");
        b.call("registerFederationSynchronizationPoint", "tide", "low");
        b.expect("synchronizationPointRegistrationFailed", "tide", "SYNCHRONIZATION_POINT_LABEL_NOT_UNIQUE");
        a.call("synchronizationPointAchieved", "tide");
        b.call("synchronizationPointAchieved", "tide", false);
        for (Federate f : both()) f.expect("federationSynchronized", "tide", Set.of(b.handle));

        a.call("registerFederationSynchronizationPoint", "alone", "", Set.of(b.handle));
        b.expect("announceSynchronizationPoint", "alone");
        b.call("synchronizationPointAchieved", "alone");
        b.expect("federationSynchronized", "alone");
        Federate.same(List.of(), a.tags("announceSynchronizationPoint"));
    }

    void saveAndRestore() throws Exception {
        Object ship = sharedVessel();
        String label = Federate.federation;
        a.refused("SaveNotInitiated", "federateSaveBegun");
        a.refused("RestoreNotRequested", "federateRestoreComplete");
        a.call("requestFederationSave", label);
        for (Federate f : both()) f.expect("initiateFederateSave", label);
        a.refused("SaveInProgress", "registerObjectInstance", vessel);
        a.refused("FederateHasNotBegunSave", "federateSaveComplete");
        for (Federate f : both()) f.call("federateSaveBegun");
        for (Federate f : both()) f.call("federateSaveComplete");
        for (Federate f : both()) f.expect("federationSaved");

        a.call("deleteObjectInstance", ship, "");
        b.expect("removeObjectInstance", ship);
        b.call("requestFederationSave", "doomed");
        for (Federate f : both()) f.expect("initiateFederateSave", "doomed");
        for (Federate f : both()) f.call("federateSaveBegun");
        a.call("federateSaveComplete");
        b.call("federateSaveNotComplete");
        for (Federate f : both()) f.expect("federationNotSaved", "FEDERATE_REPORTED_FAILURE_DURING_SAVE");
        b.call("requestFederationRestore", "doomed");
        b.expect("requestFederationRestoreFailed", "doomed");

        b.call("requestFederationRestore", label);
        b.expect("requestFederationRestoreSucceeded", label);
        for (Federate f : both()) f.expect("federationRestoreBegun");
        for (Federate f : both()) f.expect("initiateFederateRestore", label, f.name);
        a.refused("RestoreInProgress", "registerObjectInstance", vessel);
        for (Federate f : both()) f.call("federateRestoreComplete");
        for (Federate f : both()) f.expect("federationRestored");
        a.call("updateAttributeValues", ship, Map.of(speed, "back"), "");
        b.expect("reflectAttributeValues", ship, Map.of(speed, "back"));
    }

    void declaration() throws Exception {
        a.refused("ObjectClassNotPublished", "registerObjectInstance", vessel);
        a.refused("InteractionClassNotPublished", "sendInteraction", signal, Map.of(), "");
        a.refused("AttributeNotDefined", "publishObjectClassAttributes", vessel, Set.of(load));
        a.call("publishObjectClassAttributes", tug, Set.of(speed, fuel, load));
        a.call("publishInteractionClass", signal);
        b.call("subscribeObjectClassAttributes", vessel, Set.of(speed, fuel));
        b.call("subscribeInteractionClass", signal);
        a.expect("startRegistrationForObjectClass", tug);
        a.expect("turnInteractionsOn", signal);

        Object ship = a.call("registerObjectInstance", tug);
        b.expect("discoverObjectInstance", ship, vessel);
        b.call("unsubscribeObjectClassAttributes", vessel, Set.of(fuel));
        a.call("updateAttributeValues", ship, Map.of(speed, "slow", fuel, "full", load, "some"), "");
        b.expect("reflectAttributeValues", ship, Map.of(speed, "slow"));

        b.call("unsubscribeObjectClass", vessel);
        b.call("unsubscribeInteractionClass", signal);
        a.expect("stopRegistrationForObjectClass", tug);
        a.expect("turnInteractionsOff", signal);
        a.call("unpublishObjectClassAttributes", tug, Set.of(load));
        a.refused("AttributeNotOwned", "updateAttributeValues", ship, Map.of(load, "none"), "");
        a.call("unpublishInteractionClass", signal);
        a.refused("InteractionClassNotPublished", "sendInteraction", signal, Map.of(), "");
    }

    void objects() throws Exception {
        sharedVessel();
        a.refused("IllegalName", "reserveObjectInstanceName", "HLAship");
        a.refused("ObjectInstanceNameNotReserved", "registerObjectInstance", vessel, "Maria");
        a.call("reserveObjectInstanceName", "Maria");
        a.expect("objectInstanceNameReservationSucceeded", "Maria");
        b.call("reserveObjectInstanceName", "Maria");
        b.expect("objectInstanceNameReservationFailed", "Maria");
        Object ship = a.call("registerObjectInstance", vessel, "Maria");
        a.refused("ObjectInstanceNameInUse", "registerObjectInstance", vessel, "Maria");
        b.expect("discoverObjectInstance", ship, "Maria");

        b.call("requestAttributeValueUpdate", ship, Set.of(fuel), "please");
        a.expect("provideAttributeValueUpdate", ship, Set.of(fuel), "please");
        a.call("updateAttributeValues", ship, Map.of(fuel, "half"), "here");
        b.expect("reflectAttributeValues", ship, Map.of(fuel, "half"), "here");
        b.refused("AttributeNotOwned", "updateAttributeValues", ship, Map.of(fuel, "none"), "");
        b.call("sendInteraction", signal, Map.of(code, "ahoy"), "flag");
        a.expect("receiveInteraction", signal, Map.of(code, "ahoy"), "flag");
        if (!Federate.evolved()) {
            b.call("publishObjectClassDirectedInteractions", vessel, Set.of(signal));
            a.call("subscribeObjectClassDirectedInteractions", vessel, Set.of(signal));
            settle();
            b.call("sendDirectedInteraction", signal, ship, Map.of(code, "stop"), "");
            a.expect("receiveDirectedInteraction", signal, ship, Map.of(code, "stop"), b.handle);
        }

        Object bestEffort = a.call("getTransportationTypeHandle", "HLAbestEffort");
        a.call("requestAttributeTransportationTypeChange", ship, Set.of(fuel), bestEffort);
        a.expect("confirmAttributeTransportationTypeChange", ship, Set.of(fuel), bestEffort);
        b.refused("DeletePrivilegeNotHeld", "deleteObjectInstance", ship, "");
        a.refused("FederateOwnsAttributes", "localDeleteObjectInstance", ship);
        a.refused("FederateOwnsAttributes", "resignFederationExecution", "NO_ACTION");
        a.call("deleteObjectInstance", ship, "sunk");
        b.expect("removeObjectInstance", ship, "sunk");
        b.refused("ObjectInstanceNotKnown", "getObjectInstanceName", ship);
    }

    void ownership() throws Exception {
        Object ship = sharedVessel();
        Set<Object> wheel = Set.of(speed);
        Object queried = Federate.evolved() ? speed : wheel;
        b.call("queryAttributeOwnership", ship, queried);
        b.expect("informAttributeOwnership", ship, queried, a.handle);
        b.call("attributeOwnershipAcquisitionIfAvailable", ship, wheel, "tag");
        b.expect("attributeOwnershipUnavailable", ship, wheel);
        b.refused("AttributeNotOwned", "unconditionalAttributeOwnershipDivestiture", ship, wheel, "tag");
        a.refused("FederateOwnsAttributes", "attributeOwnershipAcquisition", ship, wheel, "");
        a.refused("AttributeDivestitureWasNotRequested", "confirmDivestiture", ship, wheel, "");

        b.call("attributeOwnershipAcquisition", ship, wheel, "first");
        a.expect("requestAttributeOwnershipRelease", ship, wheel, "first");
        a.call("attributeOwnershipReleaseDenied", ship, wheel, "tag");
        b.expect("attributeOwnershipUnavailable", ship, wheel);
        b.call("attributeOwnershipAcquisition", ship, wheel, "second");
        a.expect("requestAttributeOwnershipRelease", ship, wheel, "second");
        b.call("cancelAttributeOwnershipAcquisition", ship, wheel);
        b.expect("confirmAttributeOwnershipAcquisitionCancellation", ship, wheel);
        b.call("attributeOwnershipAcquisition", ship, wheel, "third");
        a.expect("requestAttributeOwnershipRelease", ship, wheel, "third");
        a.answers(wheel, "attributeOwnershipDivestitureIfWanted", ship, wheel, "tag");
        b.expect("attributeOwnershipAcquisitionNotification", ship, wheel);
        b.answers(true, "isAttributeOwnedByFederate", ship, speed);
        a.answers(false, "isAttributeOwnedByFederate", ship, speed);
        b.call("updateAttributeValues", ship, Map.of(speed, "fast"), "");
        a.expect("reflectAttributeValues", ship, Map.of(speed, "fast"));

        b.call("negotiatedAttributeOwnershipDivestiture", ship, wheel, "offer");
        b.refused("AttributeAlreadyBeingDivested", "negotiatedAttributeOwnershipDivestiture", ship, wheel, "");
        a.expect("requestAttributeOwnershipAssumption", ship, wheel, "offer");
        a.call("attributeOwnershipAcquisition", ship, wheel, "");
        b.expect("requestDivestitureConfirmation", ship, wheel);
        b.call("confirmDivestiture", ship, wheel, "yours");
        a.expect("attributeOwnershipAcquisitionNotification", ship, wheel, "yours");

        a.call("unconditionalAttributeOwnershipDivestiture", ship, wheel, "tag");
        b.expect("requestAttributeOwnershipAssumption", ship, wheel);
        b.call("queryAttributeOwnership", ship, queried);
        b.expect("attributeIsNotOwned", ship, queried);
        b.call("attributeOwnershipAcquisitionIfAvailable", ship, wheel, "tag");
        b.expect("attributeOwnershipAcquisitionNotification", ship, wheel);
    }

    void floatTime() throws Exception { time(0.25); }

    void integerTime() throws Exception { time(1); }

    private Object signalAt(String tag, double time) throws Exception {
        Object sent = a.call("sendInteraction", signal, Map.of(code, tag), tag, time);
        return sent.getClass().getField("handle").get(sent);
    }

    private void advances(Federate f, String service, double to, double granted, Object... tags) throws Exception {
        f.call(service, to);
        f.expect("timeAdvanceGrant", granted);
        Federate.same(List.of(tags), f.tags("receiveInteraction"));
    }

    private void time(double unit) throws Exception {
        Object ship = sharedVessel();
        a.refused("TimeRegulationIsNotEnabled", "queryLookahead");
        a.call("enableTimeRegulation", 2 * unit);
        a.expect("timeRegulationEnabled", 0.0);
        a.refused("TimeRegulationAlreadyEnabled", "enableTimeRegulation", unit);
        b.call("enableTimeConstrained");
        b.expect("timeConstrainedEnabled", 0.0);
        b.refused("TimeConstrainedAlreadyEnabled", "enableTimeConstrained");
        settle();
        b.answers(Set.of(true, 2 * unit), "queryGALT");

        a.refused("InvalidLogicalTime", "sendInteraction", signal, Map.of(), "", unit);
        Object second = signalAt("second", 5 * unit);
        signalAt("first", 3 * unit);
        a.call("retract", signalAt("never", 4 * unit));
        signalAt("third", 7 * unit);
        signalAt("last", 30 * unit);
        a.call("updateAttributeValues", ship, Map.of(speed, "slow"), "", 8 * unit);
        b.call("nextMessageRequest", 9 * unit);
        b.refused("InTimeAdvancingState", "timeAdvanceRequest", 9 * unit);
        advances(a, "timeAdvanceRequest", 10 * unit, 10 * unit);
        a.refused("MessageCanNoLongerBeRetracted", "retract", second);
        b.expect("timeAdvanceGrant", 3 * unit);
        Federate.same(List.of("first"), b.tags("receiveInteraction"));
        b.refused("LogicalTimeAlreadyPassed", "timeAdvanceRequest", unit);
        advances(b, "nextMessageRequestAvailable", 9 * unit, 5 * unit, "second");
        advances(b, "timeAdvanceRequestAvailable", 12 * unit, 12 * unit, "third");
        b.expect("reflectAttributeValues", ship, 8 * unit, "TIMESTAMP");
        b.answers(12 * unit, "queryLogicalTime");

        b.call("flushQueueRequest", 40 * unit);
        b.expect(Federate.evolved() ? "timeAdvanceGrant" : "flushQueueGrant", 12 * unit);
        Federate.same(List.of("last"), b.tags("receiveInteraction"));
        a.call("modifyLookahead", 4 * unit);
        a.answers(4 * unit, "queryLookahead");
        a.call("disableTimeRegulation");
        advances(b, "timeAdvanceRequest", 100 * unit, 100 * unit);
    }

    private Object region(Federate f, Object dimension, long lower, long upper) throws Exception {
        Object region = f.call("createRegion", Set.of(dimension));
        move(f, region, dimension, lower, upper);
        return region;
    }

    private void move(Federate f, Object region, Object dimension, long lower, long upper) throws Exception {
        f.call("setRangeBounds", region, dimension, List.of(lower, upper));
        f.call("commitRegionModifications", Set.of(region));
        settle();
    }

    void regions() throws Exception {
        Object berth = a.call("getDimensionHandle", "berth");
        a.answers(100L, "getDimensionUpperBound", berth);
        Object here = region(a, berth, 0, 10), watched = region(b, berth, 10, 20);
        a.answers(Set.of(0L, 10L), "getRangeBounds", here, berth);
        a.refused("InvalidRangeBound", "setRangeBounds", here, berth, List.of(5L, 101L));
        a.call("publishObjectClassAttributes", vessel, Set.of(speed));
        a.call("publishInteractionClass", signal);
        b.call("subscribeObjectClassAttributesWithRegions", vessel, Map.of(speed, watched));
        b.call("subscribeInteractionClassWithRegions", signal, Set.of(watched));
        b.refused("RegionInUseForUpdateOrSubscription", "deleteRegion", watched);
        settle();

        Object ship = a.call("registerObjectInstanceWithRegions", vessel, Map.of(speed, here));
        a.call("updateAttributeValues", ship, Map.of(speed, "slow"), "apart");
        a.call("sendInteractionWithRegions", signal, Map.of(code, "ahoy"), Set.of(here), "apart");
        settle();
        Federate.same(List.of(), b.tags("discoverObjectInstance"));
        move(a, here, berth, 5, 11);
        a.call("updateAttributeValues", ship, Map.of(speed, "fast"), "near");
        a.call("sendInteractionWithRegions", signal, Map.of(code, "ahoy"), Set.of(here), "near");
        b.expect("discoverObjectInstance", ship);
        move(b, watched, berth, 10, 21);
        move(b, watched, berth, 50, 60);
        a.call("updateAttributeValues", ship, Map.of(speed, "slow"), "gone");
        settle();
        Federate.same(List.of("near"), b.tags("reflectAttributeValues"));
        Federate.same(List.of("near"), b.tags("receiveInteraction"));

        a.call("unassociateRegionsForUpdates", ship, Map.of(speed, here));
        a.call("updateAttributeValues", ship, Map.of(speed, "fast"), "everywhere");
        b.expect("reflectAttributeValues", "everywhere");
        a.call("deleteRegion", here);
        a.refused("InvalidRegion", "commitRegionModifications", Set.of(here));
    }

    void support() throws Exception {
        Object ship = sharedVessel();
        b.answers(a.handle, "getFederateHandle", "a");
        b.answers("a", "getFederateName", a.handle);
        b.answers("HLAobjectRoot.Vessel.Tug", "getObjectClassName", tug);
        b.answers(speed, "getAttributeHandle", tug, "speed");
        b.answers("load", "getAttributeName", tug, load);
        b.answers("HLAinteractionRoot.Signal", "getInteractionClassName", signal);
        b.answers("code", "getParameterName", signal, code);
        b.answers(vessel, "getKnownObjectClassHandle", ship);
        b.answers(ship, "getObjectInstanceHandle", a.call("getObjectInstanceName", ship));
        b.answers("TIMESTAMP", "getOrderType", "TimeStamp");
        b.answers("HLAreliable", "getTransportationTypeName", b.call("getTransportationTypeHandle", "HLAreliable"));
        b.answers(Set.of(b.call("getDimensionHandle", "berth")), "getAvailableDimensionsForInteractionClass", signal);
        b.answers(2.0, "getUpdateRateValue", "calm");
        b.answers(a.call("normalizeFederateHandle", a.handle), "normalizeFederateHandle", a.handle);
        b.call("setAutomaticResignDirective", "DELETE_OBJECTS");
        b.answers("DELETE_OBJECTS", "getAutomaticResignDirective");
        b.refused("NameNotFound", "getObjectClassHandle", "Zeppelin");
        b.refused("NameNotFound", "getFederateHandle", "c");
        b.refused("AttributeNotDefined", "getAttributeName", vessel, load);
        b.refused("InvalidOrderName", "getOrderType", "Alphabetical");
        b.refused("InvalidUpdateRateDesignator", "getUpdateRateValue", "frantic");
    }

    /** Returns an HLAunicodeString of fewer than 256 characters. */
    private static String unicode(String text) {
        return "\0\0\0" + (char) text.length() + new String(text.getBytes(StandardCharsets.UTF_16BE), StandardCharsets.ISO_8859_1);
    }

    private static Map<?, ?> values(List<Object> callback) { return (Map<?, ?>) callback.get(2); }

    void management() throws Exception {
        sharedVessel();
        Object federation = b.call("getObjectClassHandle", "HLAmanager.HLAfederation");
        Object title = b.call("getAttributeHandle", federation, "HLAfederationName");
        b.call("subscribeObjectClassAttributes", federation, Set.of(title));
        b.call("requestAttributeValueUpdate", b.expect("discoverObjectInstance", federation).get(1), Set.of(title), "");
        b.expect("reflectAttributeValues", Map.of(title, unicode(Federate.federation)));

        Object federate = b.call("getObjectClassHandle", "HLAmanager.HLAfederate");
        Object name = b.call("getAttributeHandle", federate, "HLAfederateName"), handle = b.call("getAttributeHandle", federate, "HLAfederateHandle");
        b.call("subscribeObjectClassAttributes", federate, Set.of(name, handle));
        for (Federate f : both()) b.expect("discoverObjectInstance", federate);
        b.call("requestAttributeValueUpdate", federate, Set.of(name), "");
        b.expect("reflectAttributeValues", Map.of(name, unicode("b")));
        Object first = b.expect("reflectAttributeValues", Map.of(name, unicode("a"))).get(1);
        b.refused("AttributeNotOwned", "updateAttributeValues", first, Map.of(name, unicode("c")), "");
        b.call("requestAttributeValueUpdate", first, Set.of(handle), "");
        Object encoded = null;
        while (encoded == null) encoded = values(b.expect("reflectAttributeValues", first)).get(handle);

        Object request = b.call("getInteractionClassHandle", "HLAmanager.HLAfederate.HLArequest.HLArequestPublications");
        Object report = b.call("getInteractionClassHandle", "HLAmanager.HLAfederate.HLAreport.HLAreportObjectClassPublication");
        b.call("publishInteractionClass", request);
        b.call("subscribeInteractionClass", report);
        b.call("sendInteraction", request, Map.of(b.call("getParameterHandle", request, "HLAfederate"), encoded), "");
        Federate.same("\0\0\0\1", values(b.expect("receiveInteraction", report)).get(b.call("getParameterHandle", report, "HLAnumberOfClasses")));
    }

    /** Sends to and from a federate whose connection is cut again and again. */
    void resume() throws Exception {
        List<Socket> cables = new CopyOnWriteArrayList<>();
        try (ServerSocket relay = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            inBackground(() -> {
                for (String[] server = Federate.address.split(":"); ; ) {
                    Socket near = relay.accept(), far = new Socket(server[0], Integer.parseInt(server[1]));
                    for (Socket end : List.of(near, far)) end.setTcpNoDelay(true);
                    cables.addAll(List.of(near, far));
                    inBackground(() -> near.getInputStream().transferTo(far.getOutputStream()));
                    inBackground(() -> far.getInputStream().transferTo(near.getOutputStream()));
                }
            });
            sharedVessel();
            Federate c = new Federate("c", "127.0.0.1:" + relay.getLocalPort()).join();
            c.call("publishInteractionClass", signal);
            c.call("subscribeInteractionClass", signal);
            c.call("sendInteraction", signal, Map.of(code, ""), "ready");
            a.expect("receiveInteraction", "ready");
            List<String> sent = new ArrayList<>();
            for (int i = 0; i < 60; i++) {
                sent.add("message " + i);
                a.call("sendInteraction", signal, Map.of(code, ""), sent.get(i));
                if (i % 20 == 10) for (Socket cable : cables) cable.close();
                c.call("sendInteraction", signal, Map.of(code, ""), sent.get(i));
            }
            for (Federate f : List.of(a, c)) f.call("sendInteraction", signal, Map.of(code, ""), "end");
            for (Federate f : List.of(a, c)) {
                f.expect("receiveInteraction", "end");
                Federate.same(sent, f.tags("receiveInteraction"));
            }
            Federate.same(true, cables.size() >= 8); // a write that fails late makes the client close its new connection too
            c.call("resignFederationExecution", "NO_ACTION");
            c.call("disconnect");
        }
    }

    private interface Transfer { void run() throws IOException; }

    private static void inBackground(Transfer transfer) {
        new Thread(() -> {
            try {
                transfer.run();
            } catch (IOException cut) {
                // That is how each of them ends.
            }
        }).start();
    }
}
