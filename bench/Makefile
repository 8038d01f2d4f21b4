# Builds the benchmark federate against an installed IEEE 1516e RTI:
#   make -C bench RTI_INCLUDE=/opt/rti/include/rti1516e RTI_LIB=/opt/rti/lib
RTI_INCLUDE ?= /usr/local/include/rti1516e
RTI_LIB ?= /usr/local/lib
RTI_LIBRARIES ?= -lrti1516e -lfedtime1516e
OUT ?= build/federate

# The standard's headers use exception specifications, which C++17 removed.
$(OUT): federate.cpp federate.h bench.xml
	mkdir -p $(dir $@)
	$(CXX) -std=c++14 -O3 -DNDEBUG -Wall -Wno-deprecated -Wno-deprecated-declarations -pthread \
		-isystem $(RTI_INCLUDE) -DFOM_PATH='"$(abspath bench.xml)"' -o $@ federate.cpp \
		-L$(RTI_LIB) -Wl,-rpath,$(RTI_LIB) $(RTI_LIBRARIES)
