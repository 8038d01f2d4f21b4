// The part of the benchmark federate that talks to the RTI. It uses only the
// standard IEEE 1516-2010 C++ API, so it builds against any conforming RTI.
#pragma once

#include <RTI/NullFederateAmbassador.h>
#include <RTI/RTI1516.h>
#include <RTI/time/HLAfloat64Interval.h>
#include <RTI/time/HLAfloat64Time.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <thread>

namespace hla = rti1516e;

inline std::wstring wide(const std::string& s) { return std::wstring(s.begin(), s.end()); }

inline void check(bool ok, const char* what) {
  if (ok) return;
  std::fprintf(stderr, "federate: %s\n", what);
  std::_Exit(1);
}

const double untimed = -1;

class Federate : public hla::NullFederateAmbassador {
 public:
  std::unique_ptr<hla::RTIambassador> rti;
  std::function<void(const hla::AttributeHandleValueMap&, double stamp)> onUpdate;
  std::function<void(const hla::ParameterHandleValueMap&, double stamp)> onInteraction;
  std::function<void(hla::ObjectInstanceHandle)> onRequest;
  const hla::VariableLengthData noTag;

  Federate(const std::string& address, const std::string& federation, int index, bool polls)
      : rti(hla::RTIambassadorFactory().createRTIambassador().release()), index_(index), polls_(polls) {
    rti->connect(*this, hla::HLA_EVOKED, wide(address));
    try {
      rti->createFederationExecution(wide(federation), wide(FOM_PATH), L"HLAfloat64Time");
    } catch (const hla::FederationExecutionAlreadyExists&) {
    }
    rti->joinFederationExecution(name(index), L"bench", wide(federation));
  }

  void resign() {
    onUpdate = nullptr;
    rti->resignFederationExecution(hla::CANCEL_THEN_DELETE_THEN_DIVEST);
    rti->disconnect();
  }

  // Runs callbacks until done() holds. Polling briefly before blocking saves
  // the cost of waking a core, but takes it from the RTI's own threads, so the
  // harness tries both ways.
  template <class Condition>
  void waitFor(Condition done) {
    for (int polls = polls_ ? 200 : 0; !done();) {
      if (polls == 0) {
        rti->evokeCallback(0.5);
      } else if (!rti->evokeCallback(0) && !done()) {
        polls--;
        std::this_thread::yield();
      }
    }
  }

  // The first federate calls the roll, so that a synchronisation point covers everyone.
  void awaitMembers(int members) {
    for (int i = 1; index_ == 0 && i < members;) {
      try {
        rti->getFederateHandle(name(i));
        i++;
      } catch (const hla::NameNotFound&) {
        rti->evokeCallback(0.005);
      }
    }
  }

  void sync(const std::wstring& label) {
    if (index_ == 0) rti->registerFederationSynchronizationPoint(label, noTag);
    waitFor([&] { return announced_.count(label) > 0; });
    rti->synchronizationPointAchieved(label);
    waitFor([&] { return announced_.count(label) == 0; });
  }

  void manageTime(double lookahead) {
    rti->enableTimeRegulation(hla::HLAfloat64Interval(lookahead));
    awaitGrant();
    rti->enableTimeConstrained();
    awaitGrant();
  }

  double advance(double t) {
    rti->timeAdvanceRequest(hla::HLAfloat64Time(t));
    return awaitGrant();
  }

  // No workload has ties, so the RTI may use the cheaper form that leaves them open.
  double next(double t) {
    rti->nextMessageRequestAvailable(hla::HLAfloat64Time(t));
    return awaitGrant();
  }

  void announceSynchronizationPoint(const std::wstring& label, const hla::VariableLengthData&) noexcept override {
    announced_.insert(label);
  }
  void federationSynchronized(const std::wstring& label, const hla::FederateHandleSet&) noexcept override {
    announced_.erase(label);
  }
  void timeRegulationEnabled(const hla::LogicalTime& t) noexcept override { granted_ = seconds(t); }
  void timeConstrainedEnabled(const hla::LogicalTime& t) noexcept override { granted_ = seconds(t); }
  void timeAdvanceGrant(const hla::LogicalTime& t) noexcept override { granted_ = seconds(t); }

  void provideAttributeValueUpdate(hla::ObjectInstanceHandle object, const hla::AttributeHandleSet&,
                                   const hla::VariableLengthData&) noexcept override {
    if (onRequest) onRequest(object);
  }

  void reflectAttributeValues(hla::ObjectInstanceHandle, const hla::AttributeHandleValueMap& values,
                              const hla::VariableLengthData&, hla::OrderType, hla::TransportationType,
                              hla::SupplementalReflectInfo) noexcept override {
    if (onUpdate) onUpdate(values, untimed);
  }
  void reflectAttributeValues(hla::ObjectInstanceHandle, const hla::AttributeHandleValueMap& values,
                              const hla::VariableLengthData&, hla::OrderType, hla::TransportationType,
                              const hla::LogicalTime& t, hla::OrderType, hla::MessageRetractionHandle,
                              hla::SupplementalReflectInfo) noexcept override {
    if (onUpdate) onUpdate(values, seconds(t));
  }
  void reflectAttributeValues(hla::ObjectInstanceHandle, const hla::AttributeHandleValueMap& values,
                              const hla::VariableLengthData&, hla::OrderType, hla::TransportationType,
                              const hla::LogicalTime& t, hla::OrderType, hla::SupplementalReflectInfo) noexcept override {
    if (onUpdate) onUpdate(values, seconds(t));
  }
  void receiveInteraction(hla::InteractionClassHandle, const hla::ParameterHandleValueMap& values,
                          const hla::VariableLengthData&, hla::OrderType, hla::TransportationType,
                          const hla::LogicalTime& t, hla::OrderType, hla::SupplementalReceiveInfo) noexcept override {
    onInteraction(values, seconds(t));
  }
  void receiveInteraction(hla::InteractionClassHandle, const hla::ParameterHandleValueMap& values,
                          const hla::VariableLengthData&, hla::OrderType, hla::TransportationType,
                          hla::SupplementalReceiveInfo) noexcept override {
    onInteraction(values, untimed);
  }
  void receiveInteraction(hla::InteractionClassHandle, const hla::ParameterHandleValueMap& values,
                          const hla::VariableLengthData&, hla::OrderType, hla::TransportationType,
                          const hla::LogicalTime& t, hla::OrderType, hla::MessageRetractionHandle,
                          hla::SupplementalReceiveInfo) noexcept override {
    onInteraction(values, seconds(t));
  }

 private:
  static std::wstring name(int index) { return L"m" + std::to_wstring(index); }
  static double seconds(const hla::LogicalTime& t) { return static_cast<const hla::HLAfloat64Time&>(t).getTime(); }

  double awaitGrant() {
    waitFor([&] { return granted_ != untimed; });
    double t = granted_;
    granted_ = untimed;
    return t;
  }

  int index_;
  bool polls_;
  double granted_ = untimed;
  std::set<std::wstring> announced_;
};
