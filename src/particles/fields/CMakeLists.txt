file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
amorpha_sources(${sources})
